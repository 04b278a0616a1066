"""Which model a team should use, by the held-out passages: the source, or an adapted one."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from coref.annotation.measuring.accuracy import Measurement, can_score, keys_of, rows_of, score
from coref.annotation.measuring.held_out import predictions
from coref.annotation.progress import Progress
from coref.settings import FineTuning

if TYPE_CHECKING:
    from coref.active.loop import Loop

logger = logging.getLogger(__name__)

SOURCE = "source"
"""Stands for the source model, among the names of recipes."""
Verdict = Literal["adapted", "source", "label-more"]

CLEAR_SHARE = 0.6
"""A gain or loss is clear once it exceeds this share of its interval's margin.

It is the least tenth at which 95% of such verdicts are right in `benchmarks.projects check`.
"""


def is_clear(measured: Measurement) -> bool:
    """Whether the adapted model and the source differ by enough to act on."""
    value, _, high = measured.gain
    return abs(value) > CLEAR_SHARE * (high - value)


def verdict(measured: Measurement | None) -> Verdict:
    """Name the model that leads if it does so clearly, or if more labels have stopped paying."""
    if not measured or not (is_clear(measured) or measured.has_stopped_paying):
        return "label-more"
    return "adapted" if measured.gain.value > 0 else "source"


def recipe_named(progress: Progress, name: str) -> FineTuning:
    """The project's own recipe with its parameters if it has this name, or else a built-in one."""
    own = progress.settings.fine_tuning
    return own if name == own.method else FineTuning(method=name)


def candidates(progress: Progress) -> list[str]:
    """`SOURCE`, and the recipes that are worth trying, with the project's own first."""
    return [*dict.fromkeys([SOURCE, progress.settings.fine_tuning.method, "head", "encoder"])]


def held_out_scores(progress: Progress, fit: Callable[[FineTuning], Loop]) -> dict[str, float]:
    """Fit each of the `candidates` to all the labels, and estimate its F1 as `measurement` does.

    Empty if there are no labels to learn from, or too few held-out passages.
    """
    keys, scores = keys_of(progress), {}
    if not (progress.answers and can_score(keys, progress.setup.singletons)):
        return {}
    for name in candidates(progress)[1:]:
        if name == "encoder":
            logger.info("trying the recipe encoder, which takes minutes on a CPU")
        loop = fit(recipe_named(progress, name))
        found = list(predictions(loop, list(keys)))
        for each, is_source in ((SOURCE, True), (name, False)):
            scores[each] = score(rows_of(keys, found, progress.setup.singletons, is_source)).value
    return scores
