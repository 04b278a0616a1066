"""Checks the sizes in a model file's header, before any memory is allocated by them."""

import math
from collections.abc import Sequence

from coref.settings import ModelSettings

_MOST = {
    "max_span_width": 1000,
    "max_entities": 10_000,
    "max_antecedents": 10_000,
    "shortlist_per_word": 1000,
    "candidates_per_word": 1000,
    "context_layers": 100,
    "word_size": 8192,
    "span_size": 8192,
    "link_size": 8192,
    "pair_size": 8192,
}
_MOST_HEADS = 1000


def check_sizes(settings: ModelSettings, shapes: Sequence[Sequence[int]]) -> None:
    """Raise ValueError if a size is over its limit, or too large for the head's weight `shapes`."""
    for name, most in _MOST.items():
        if getattr(settings, name) > most:
            raise ValueError(f"its {name} is over the limit of {most:,}")
    if len(settings.attention_heads) > _MOST_HEADS:
        raise ValueError(f"its attention_heads are over the limit of {_MOST_HEADS:,}")
    if any(size < 1 for shape in shapes for size in shape):
        raise ValueError("one of its weights is empty")
    word, span, link = settings.word_size, settings.span_size, settings.link_size
    largest_layers = max(
        3 * word * word * settings.context_layers,
        word * span,
        link * link,
        link * settings.pair_size,
    )
    if largest_layers > sum(map(math.prod, shapes)):
        raise ValueError("its settings need more weights than it has")
