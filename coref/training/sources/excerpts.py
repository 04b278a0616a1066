"""Short excerpts, each encoded by itself.

The encoder's features of a short text differ from those of the same words in a long one, and the
attention logits between any two words are about two standard deviations higher.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from coref.document import Span, Text
from coref.training.sources.guidelines import Annotated

PER_DOCUMENT = 4
FEWEST_WORDS, MOST_WORDS = 15, 160
CHAT_SHARE = 0.4
"""Of excerpts with speakers. They are in lower case, and their sentences have no final stop."""


def excerpts(documents: Sequence[Annotated]) -> Iterator[list[Annotated]]:
    """Those of each document. They depend on no other document."""
    for document in documents:
        random = np.random.default_rng(int(document.text.text_hash, 16))
        yield [_excerpt(document, random) for _ in range(PER_DOCUMENT)]


def _excerpt(document: Annotated, random: np.random.Generator) -> Annotated:
    text, starts = document.text, document.text.sentence_starts
    length = min(FEWEST_WORDS * (MOST_WORDS / FEWEST_WORDS) ** random.random(), starts[-1] - 1)
    first = int(random.integers(np.searchsorted(starts, starts[-1] - length)))
    chosen = range(first, int(np.searchsorted(starts, starts[first] + length)))
    as_chat = bool(text.speakers[first]) and random.random() < CHAT_SHARE
    sentences = []
    position: dict[int, int] = {}
    for number in chosen:
        words = text.sentences[number]
        if as_chat:
            has_stop = len(words) > 1 and not words[-1][:1].isalnum()
            words = tuple(w if w == "I" else w.lower() for w in words[: len(words) - has_stop])
        for offset in range(starts[number], starts[number] + len(words)):
            position[offset] = len(position)
        sentences.append(words)

    def moved(span: Span) -> Span | None:
        start, end = span
        return (position[start], position[end]) if start in position and end in position else None

    clusters = {
        guideline: tuple(filter(None, (tuple(filter(None, map(moved, c))) for c in every)))
        for guideline, every in document.clusters.items()
    }
    mentions = {
        span: replace(mention, head=position[mention.head])
        for old, mention in document.mentions.items()
        if (span := moved(old)) and mention.head in position
    }
    speakers = text.speakers[chosen.start : chosen.stop]
    return Annotated(
        Text(text.id, tuple(sentences), speakers), clusters, mentions, document.language
    )
