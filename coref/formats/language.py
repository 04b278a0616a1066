"""Detecting a text's language. A text is taken for English unless it clearly is not."""

import re
from collections import Counter
from collections.abc import Iterable, Sized
from functools import cache
from typing import Any

from coref.document import Text
from coref.errors import SettingsError

ENGLISH = "en"

_PASSAGE = 1500
_FEWEST_BYTES = 15
"""The letters needed, in UTF-8: 15 Latin ones, 8 Cyrillic ones or 5 Chinese characters."""
_ONLY_ENGLISH = frozenset(["the", "and", "that", "with", "this", "you", "it", "she", "his", "they"])
_WORD = re.compile(r"\w+")


def language_code(language: str) -> str:
    """The bare code of a language that a user named. Raises SettingsError for anything else.

    >>> language_code("pt-BR")
    'pt'
    """
    if not (code := re.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)?", language.strip().lower())):
        raise SettingsError(f"the language is a code such as en, de or fr, not {language!r}")
    return code[1]


def detect(source: str) -> str:
    """The code of a text's language, judged from its middle, since its start is often a header.

    >>> detect("Die Köchin hat ihre Pfanne verloren. Sie sucht sie noch."), detect("Ja, gut.")
    ('de', 'en')
    """
    passage = source[_middle(source)].encode(errors="replace").decode()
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
    """Count the texts' words by language. A whole text counts for one language."""
    found: Counter[str] = Counter()
    for text in texts:
        found[detect(" ".join(text.words[_middle(text.words)]))] += len(text.words)
    return +found


def _middle(items: Sized) -> slice:
    start = max(0, (len(items) - _PASSAGE) // 2)
    return slice(start, start + _PASSAGE)


@cache
def _classifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
