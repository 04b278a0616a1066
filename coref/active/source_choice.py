"""`--model auto`: the source model that best predicts the trial's own labels."""

from collections.abc import Mapping, Sequence

import torch

from coref.models.shortlists import ShortlistCache
from coref.training.examples import cached_examples, mention_examples
from coref.training.partial_annotation import PartialAnnotation

DECLARED_ODDS = 5.0
"""The head start, in nats, of the source that fits the declared guidelines."""

SURPRISE = 0.05
"""The share of answers that no source is expected to foresee. It bounds what one can cost."""


@torch.no_grad()
def likeliest_source(
    sources: Mapping[str, ShortlistCache], annotations: Sequence[PartialAnnotation]
) -> str:
    """By which spans are mentions. The first of `sources` is the declared one."""
    losses = {}
    for position, (name, cache) in enumerate(sources.items()):
        losses[name] = DECLARED_ODDS * (position > 0)
        for evidence, targets in map(mention_examples, cached_examples(cache, annotations)):
            right = ((2 * targets - 1) * cache.model.mention_output(evidence)[:, 0]).sigmoid()
            losses[name] -= (SURPRISE + (1 - SURPRISE) * right).log().sum().item()
    return min(losses, key=losses.__getitem__)
