"""A bounded sample of a collection of texts, whatever its size."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

import numpy as np

from coref.document import Text
from coref.formats import RawText, tokenise

PASSAGE_WORDS = 150
_PASSAGE_CHARACTERS = 1200
_LONGEST_WORD = 40
_WORD = re.compile(r"\w[\w'\N{RIGHT SINGLE QUOTATION MARK}-]{0,19}|\S")
"""Bounded, since some scripts have no spaces."""
_SPEAKER = re.compile(r"^\w{1,20}: (?=\S)", re.MULTILINE)


def word_count(text: str | Text) -> int:
    """The words in a text. For raw text, this is an estimate that needs no tokeniser.

    >>> word_count("Jo: Well, it's late."), word_count("Well , it is late .")
    (5, 6)
    """
    text = _plain(text)
    if isinstance(text, Text):
        return text.sentence_starts[-1]
    return _WORD.subn("", _SPEAKER.sub("", text))[1]


def passages(texts: Sequence[str | Text], count: int) -> Iterator[Text]:
    """Up to `count` passages that do not overlap, in a seeded order. Long texts give more."""
    plain = [_plain(text) for text in texts]
    sizes = [_pieces(text) for text in plain]
    starts = [0, *accumulate(sizes)]
    drawn = np.random.default_rng(0).choice(starts[-1], min(count, starts[-1]), replace=False)
    for number in drawn.tolist():
        owner = bisect_right(starts, number) - 1
        passage = _passage(plain[owner], number - starts[owner], sizes[owner])
        if passage.words:
            yield passage


def beginning(text: Text, words: int) -> Text:
    """The first words of a text."""
    sentences = [
        tuple(word[:_LONGEST_WORD] for word in sentence[: words - start])
        for sentence, start in zip(text.sentences, text.sentence_starts, strict=False)
        if start < words
    ]
    return Text("", tuple(sentences))


def _plain(text: str | Text) -> str | Text:
    """Raw text as its string, so that a file and the same text in a request sample alike."""
    return text.source if isinstance(text, RawText) else text


def _pieces(text: str | Text) -> int:
    if isinstance(text, str):
        return -(-len(text.strip()) // _PASSAGE_CHARACTERS)
    return -(-text.sentence_starts[-1] // (PASSAGE_WORDS * 3 // 2))


def _passage(text: str | Text, piece: int, pieces: int) -> Text:
    """The start of one of a text's equal pieces, without speakers, since raw text has none."""
    if isinstance(text, str):
        text = text.strip()
        stretch = text[len(text) * piece // pieces : len(text) * (piece + 1) // pieces]
        # Prose has fewer words than this. A run of symbols has more, and is slow to tokenise.
        if surplus := next(islice(_WORD.finditer(stretch), 2 * PASSAGE_WORDS, None), None):
            stretch = stretch[: surplus.start()]
        sentences = tokenise("", stretch).sentences
        # The first sentence of a later piece has lost its start.
        sentences = sentences[1:] if piece and len(sentences) > 1 else sentences
    else:
        starts = text.sentence_starts
        first, last = (
            bisect_right(starts, starts[-1] * n // pieces) - 1 for n in (piece, piece + 1)
        )
        sentences = text.sentences[first:last]
    return beginning(Text("", sentences), PASSAGE_WORDS)
