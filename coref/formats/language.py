"""Which language a text is in. It is taken for English unless it clearly is not."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from coref.document import Text

ENGLISH = "en"

_PASSAGE = 1500
_FEWEST_BYTES = 15
"""Of letters, in UTF-8: so 15 Latin letters, 8 Cyrillic ones or 5 Chinese characters."""
_ONLY_ENGLISH = frozenset(["the", "and", "that", "with", "this", "you", "it", "she", "his", "they"])
_WORD = re.compile(r"\w+")


def detect(source: str) -> str:
    """From the middle of a text, since its start is often a title or a header.

    >>> detect("Die Köchin hat ihre Pfanne verloren. Sie sucht sie noch."), detect("Ja, gut.")
    ('de', 'en')
    """
    start = max(0, (len(source) - _PASSAGE) // 2)
    passage = source[start : start + _PASSAGE].encode(errors="replace").decode()
    words = _WORD.findall(passage.lower())
    # Most English is plain from a few words, and then need not wait for the classifier to load.
    if 25 * sum(word in _ONLY_ENGLISH for word in words) >= len(words):
        return ENGLISH
    if len("".join(filter(str.isalpha, passage)).encode()) < _FEWEST_BYTES:
        return ENGLISH
    ranked = dict(_classifier().rank(passage))
    code = max(ranked, key=ranked.__getitem__)
    # Close kin, such as Danish and Norwegian, share the probability between them.
    is_other = ranked[ENGLISH] < (0.01 if ranked[code] > 0.5 else 0.001)
    return code if is_other and code != "zxx" else ENGLISH


def words_by_language(texts: Iterable[Text]) -> Counter[str]:
    """Each text counts for one language."""
    found: Counter[str] = Counter()
    for text in texts:
        found[detect(" ".join(_middle(text.words)))] += len(text.words)
    return +found


def _middle(words: Sequence[str]) -> Sequence[str]:
    start = max(0, (len(words) - _PASSAGE) // 2)
    return words[start : start + _PASSAGE]


@cache
def _classifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
