"""Telling the user when text that goes to a model is not English."""

import logging
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from coref.document import Text

_DOCUMENTS, _WORDS, _FEWEST_LETTERS = 30, 300, 25
_ONLY_ENGLISH = frozenset(["the", "and", "that", "with", "this", "you", "it", "she", "his", "they"])

logger = logging.getLogger(__name__)


def warn_if_not_english(texts: Sequence[Text], place: str) -> None:
    sample = texts[:: -(-len(texts) // _DOCUMENTS)] if texts else ()
    found = Counter(filter(None, map(_other_language, sample)))
    if found:
        [(code, _)] = found.most_common(1)
        logger.warning(
            "%s is not %sEnglish: it looks like %r. The shipped models and their encoder know only "
            "English, so expect poor results from them. For raw text, --language %s divides words "
            "and sentences by that language's rules",
            *(place, "all " * (2 * found.total() <= len(sample)), code, code),
        )


def _other_language(text: Text) -> str | None:
    start = max(0, (len(text.words) - _WORDS) // 2)
    words = text.words[start : start + _WORDS]
    # Most English is plain from a few words, and then need not wait for the classifier to load.
    if 25 * sum(word.lower() in _ONLY_ENGLISH for word in words) >= len(words):
        return None
    passage = " ".join(words)
    if sum(map(str.isalpha, passage)) < (_FEWEST_LETTERS if passage.isascii() else 10):
        return None
    ranked = dict(_classifier().rank(passage))
    code = max(ranked, key=ranked.__getitem__)
    return code if ranked[code] > 0.5 and ranked["en"] < 0.01 and code != "zxx" else None


@cache
def _classifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
