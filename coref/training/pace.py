"""Which parts of a model training moves, how fast, and for how many steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np

from coref.settings import TrainingSettings

Part = Literal[
    "encoder",
    "projection",
    "span_scorer",
    "mention_output",
    "threshold",
    "link_encoder",
    "pair_scorer",
    "pair_output",
]

_PREFIXES: dict[str, Part] = {
    "spans.projection.": "projection",
    "spans.link_": "link_encoder",
    "spans.": "span_scorer",
    "mention_output.weight": "mention_output",
    "mention_output.bias": "threshold",
    "linker.output.": "pair_output",
    "linker.": "pair_scorer",
}

Step = tuple[int, list[int]]
"""A step: the position of one of the models trained together, and the positions of its examples."""


@dataclass(frozen=True)
class Pace:
    """The learning rates of a model's parts, and the size and number of the steps."""

    rates: Mapping[Part, float]
    """The learning rate of each part that moves."""
    shares: Mapping[Part, float] = field(default_factory=dict)
    """How much of its change a part keeps at the end, where that is not all of it."""
    step_words: int = 400
    fewest_steps: int = 0
    most_steps: int | None = None
    """`fewest_steps` and `most_steps` overrule the number of epochs."""

    @classmethod
    def plain(cls, settings: TrainingSettings) -> Self:
        """The pace that trains the whole model but `mention_output`, at the settings' rates."""
        rates: dict[Part, float] = {"encoder": settings.encoder_learning_rate}
        rates |= dict.fromkeys(
            ("projection", "span_scorer", "link_encoder"), settings.learning_rate
        )
        rates |= dict.fromkeys(("pair_scorer", "pair_output"), settings.linker_learning_rate)
        return cls(rates)


def part_of(weight: str) -> Part:
    """The part of the head that has the weight of this name.

    >>> part_of("spans.link_encoder.output.bias"), part_of("spans.rating.bias")
    ('link_encoder', 'span_scorer')
    """
    return next(part for prefix, part in _PREFIXES.items() if weight.startswith(prefix))


def plan_epochs(
    sizes: Sequence[Sequence[int]], epochs: int, pace: Pace, seed: int
) -> list[list[Step]]:
    """Each epoch's steps, given each model's example `sizes` in words. The last may be cut short.

    >>> pace = Pace({}, step_words=200, most_steps=5)
    >>> [[len(step) for _, step in steps] for steps in plan_epochs([[100] * 4], 9, pace, seed=0)]
    [[2, 2], [2, 2], [2]]
    """
    counts = [min(len(own), max(1, round(sum(own) / pace.step_words))) for own in sizes]
    if not (each := sum(counts)):
        return []
    total = max(epochs * each, pace.fewest_steps)
    total, random = min(total, pace.most_steps or total), np.random.default_rng(seed)

    def epoch() -> list[Step]:
        steps = [
            (model, step.tolist())
            for model, count in enumerate(counts)
            if count
            for step in np.array_split(random.permutation(len(sizes[model])), count)
        ]
        return [steps[at] for at in random.permutation(each)]

    return [epoch()[: total - done] for done in range(0, total, each)]
