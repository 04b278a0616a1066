"""Estimates how likely a mention's link is to be right, from the model's scores.

A link is right if the mention and its antecedent are both mentions, with just these ends, and of
one entity. A first mention is right if it is a mention, and the first of its entity.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from coref.document import Span

WEIGHTS = {"linked": (-1.12, 0.39, 0.21), "first": (-0.83, 0.22, 0.27)}
"""The coefficients of two logistic regressions on `signals`: one for mentions with an antecedent,
and one for first mentions. `python -m benchmarks.confidence` fits them."""


class Link(NamedTuple):
    """A mention, with its antecedent and its scores."""

    span: Span
    antecedent: int
    """A position among the document's mentions, or -1 for none."""
    probability: float
    """The linker's probability of this antecedent, among all the mention's options."""
    score: float
    """The mention score."""


def signals(link: Link, links: Sequence[Link]) -> tuple[float, ...]:
    """The regression's inputs: 1, the link's log-odds, and the lower mention score of its ends."""
    choice = min(max(link.probability, 1e-6), 1 - 1e-6)
    other = links[link.antecedent] if link.antecedent >= 0 else link
    return 1.0, math.log(choice / (1 - choice)), min(link.score, other.score)


def confidence(link: Link, links: Sequence[Link]) -> float:
    """The probability that `link` is right. `links` are all the links of its document."""
    weights = WEIGHTS["linked" if link.antecedent >= 0 else "first"]
    logit = sum(w * value for w, value in zip(weights, signals(link, links), strict=True))
    return round(1 / (1 + math.exp(-logit)), 3)
