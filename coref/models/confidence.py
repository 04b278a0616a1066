"""How likely a mention's link is to be right, from the scores that the model gave it.

A link is right if the mention and its antecedent are both mentions, with just these ends, and of
one entity. A first mention is right if it is a mention, and the first of its entity.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from coref.document import Span

WEIGHTS = {"linked": (-0.97, 0.31, 0.18), "first": (-1.0, 0.28, 0.28)}
"""Of two logistic regressions on `evidence`. `python -m benchmarks.confidence` fits them."""


class Link(NamedTuple):
    """A mention, and what the linker made of it."""

    span: Span
    antecedent: int
    """A position among the document's mentions, or -1 for none."""
    probability: float
    """The linker's, of that choice among all that it had."""
    score: float
    """The mention score."""


def evidence(link: Link, links: Sequence[Link]) -> tuple[float, ...]:
    """1, the log-odds of the linker's choice, and the lower mention score of the link's ends."""
    choice = min(max(link.probability, 1e-6), 1 - 1e-6)
    other = links[link.antecedent] if link.antecedent >= 0 else link
    return 1.0, math.log(choice / (1 - choice)), min(link.score, other.score)


def confidence(link: Link, links: Sequence[Link]) -> float:
    """From 0 to 1. `links` are those of the link's document."""
    weights = WEIGHTS["linked" if link.antecedent >= 0 else "first"]
    logit = sum(w * value for w, value in zip(weights, evidence(link, links), strict=True))
    return round(1 / (1 + math.exp(-logit)), 3)
