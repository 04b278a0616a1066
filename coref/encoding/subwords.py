"""Words to subwords, one word at a time, so that no word depends on a later one."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from coref.document import Text
from coref.encoding.windows import NO_WORD, Window
from coref.english import FUNCTION_WORDS
from coref.invisible import visible

MOST_SUBWORDS = 24
"""A longer word (an address, a run of symbols) is represented by its first subwords."""


class Subwords:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._of_word = lru_cache(maxsize=100_000)(self._split)
        plain = tokenizer("a", add_special_tokens=False)["input_ids"]
        framed = tokenizer("a")["input_ids"]
        start = framed.index(plain[0])
        self.opening: list[int] = framed[:start]
        self.closing: list[int] = framed[start + len(plain) :]
        self.padding: int = tokenizer.pad_token_id or 0

    def _split(self, word: str) -> list[int]:
        # The space marks the start of a word for byte-level vocabularies; others ignore it.
        spaced = f" {visible(word)}"
        ids = self._tokenizer(spaced, add_special_tokens=False, verbose=False)["input_ids"]
        return ids[:MOST_SUBWORDS] or [self._tokenizer.unk_token_id or 0]

    def is_common(self, word: str) -> bool:
        """Whether a capitalised word is more usual in lower case.

        It then has fewer subwords that way, or is one that the vocabulary lists earlier.
        """
        lower, own = self._of_word(word.lower()), self._of_word(word)
        is_earlier = len(lower) == 1 and lower < own
        return word.lower() in FUNCTION_WORDS or len(lower) < len(own) or is_earlier

    def sentence(self, words: Sequence[str], first_word: int, index: int, name: str) -> Window:
        """The subwords of one sentence, after "name :" if there is a name."""
        ids = [*self._of_word(name), *self._of_word(":")] if name and words else []
        owners = [NO_WORD] * len(ids)
        for offset, word in enumerate(words, first_word):
            pieces = self._of_word(word)
            ids += pieces
            owners += [offset] * len(pieces)
        return Window(ids, owners, [index] * len(ids))

    def sentences(self, text: Text, previous: str = "") -> Iterator[Window]:
        """Each sentence of a text. A speaker is named on taking over from the `previous` one."""
        for index, (words, speaker) in enumerate(zip(text.sentences, text.speakers, strict=True)):
            name = speaker if speaker != previous else ""
            yield self.sentence(words, text.sentence_starts[index], index, name)
            previous = speaker if words else previous
