"""Draws short excerpts of the training documents, each to be encoded by itself.

The encoder's features of a short text differ from those of the same words in a long one, and the
attention logits between any two words are about two standard deviations higher.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from coref.document import clusters_within
from coref.training.sources.guidelines import Annotated

PER_DOCUMENT = 4
FEWEST_WORDS, MOST_WORDS = 15, 160
CHAT_SHARE = 0.4
"""The share of excerpts with speakers that are put in lower case and lose their final stops."""


def excerpts(documents: Sequence[Annotated]) -> Iterator[list[Annotated]]:
    """Yield a few random excerpts of each document, seeded by that document alone."""
    for document in documents:
        random = np.random.default_rng(int(document.text.text_hash, 16))
        yield [_drawn(document, random) for _ in range(PER_DOCUMENT)]


def _drawn(document: Annotated, random: np.random.Generator) -> Annotated:
    text, starts = document.text, document.text.sentence_starts
    length = min(FEWEST_WORDS * (MOST_WORDS / FEWEST_WORDS) ** random.random(), starts[-1] - 1)
    first = int(random.integers(np.searchsorted(starts, starts[-1] - length)))
    as_chat = bool(text.speakers[first]) and random.random() < CHAT_SHARE
    kept: list[int] = []
    for number in range(first, int(np.searchsorted(starts, starts[first] + length))):
        words = text.sentences[number]
        loses_stop = as_chat and len(words) > 1 and not words[-1][:1].isalnum()
        kept += range(starts[number], starts[number + 1] - loses_stop)
    text = text.excerpt(kept)
    if as_chat:
        lowered = (tuple(w if w == "I" else w.lower() for w in words) for words in text.sentences)
        text = replace(text, sentences=tuple(lowered))
    clusters = {name: clusters_within(every, kept) for name, every in document.clusters.items()}
    new = {word: offset for offset, word in enumerate(kept)}
    mentions = {
        (new[start], new[end]): replace(mention, head=new[mention.head])
        for (start, end), mention in document.mentions.items()
        if new.keys() >= {start, end, mention.head}
    }
    return Annotated(text, clusters, mentions, document.language)
