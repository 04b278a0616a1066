"""From words to subwords, to windows that fit an encoder, and to a GPU's batches of windows.

Later words never change earlier subwords or windows, which an online resolver relies on.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from coref.document import Text
from coref.english import FUNCTION_WORDS
from coref.invisible import visible

NO_WORD = -1
MOST_SUBWORDS = 24
"""A longer word (an address, a run of symbols) is represented by its first subwords."""
_SHORTEST_BATCH = 64


@dataclass
class Window:
    """Subwords for one pass of the encoder, without its special tokens."""

    ids: list[int] = field(default_factory=list)
    words: list[int] = field(default_factory=list)
    """The word each subword stands for: `NO_WORD` for repeated context and speakers' names."""
    sentences: list[int] = field(default_factory=list)

    def tail(self, length: int) -> "Window":
        """The last subwords, as the left context of the next window."""
        start = max(0, len(self.ids) - length)
        ids = self.ids[start:]
        return Window(ids, [NO_WORD] * len(ids), self.sentences[start:])


def plan_windows(sentences: Iterable[Window], capacity: int, context: int) -> list[Window]:
    """Pack sentences into windows, greedily. One is split only if it fits no fresh window."""
    windows = [Window()]
    for sentence in sentences:
        done = 0
        while done < len(sentence.ids):
            window = windows[-1]
            overflows = len(window.ids) + len(sentence.ids) - done > capacity
            if overflows and len(window.ids) > context:
                window = window.tail(context)
                windows.append(window)
            piece = slice(done, done + capacity - len(window.ids))
            window.ids += sentence.ids[piece]
            window.words += sentence.words[piece]
            window.sentences += sentence.sentences[piece]
            done = piece.stop
    return [window for window in windows if window.ids]


class Subwords:
    """Splits words into a tokeniser's subwords, one word at a time."""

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
        """Yield each sentence's subwords, after its speaker's name wherever the speaker changes."""
        for index, (words, speaker) in enumerate(zip(text.sentences, text.speakers, strict=True)):
            name = speaker if speaker != previous else ""
            yield self.sentence(words, text.sentence_starts[index], index, name)
            previous = speaker if words else previous


class Batch(NamedTuple):
    members: list[int]
    """Positions among the windows."""
    rows: int
    length: int


def plan_batches(lengths: Sequence[int], longest: int, subwords: int) -> Iterator[Batch]:
    """Group windows into batches of fixed shapes, longest first, padded to a power of two.

    One row always stays spare: a batch with no padding would take another attention kernel.

    >>> for batch in plan_batches([70, 30, 100, 128, 65], longest=512, subwords=512):
    ...     print(batch)
    Batch(members=[0, 2, 3], rows=4, length=128)
    Batch(members=[4], rows=4, length=128)
    Batch(members=[1], rows=8, length=64)
    """
    by_length = defaultdict(list)
    for position, length in enumerate(lengths):
        by_length[min(longest, max(_SHORTEST_BATCH, 1 << (length - 1).bit_length()))].append(
            position
        )
    for length, members in sorted(by_length.items(), reverse=True):
        size = max(1, subwords // length - 1)
        for start in range(0, len(members), size):
            yield Batch(members[start : start + size], size + 1, length)
