"""The F1 of a project's models, from its held-out passages, and whether labels still pay.

A passage is easier than its document, since it hides how entities are mixed up over a distance.
So its score is lowered by as much as the model's own entities reach outside it. That allowance,
and the spread of a passage's score, were fitted on other corpora than those on which the interval
is checked; `python -m benchmarks.projects` does both.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from coref.annotation.progress import Progress
from coref.annotation.storage.events import Batch, Prediction
from coref.annotation.tasks import Task
from coref.document import Cluster
from coref.metrics import count, f1_scores

Clusters = tuple[Cluster, ...]

LEVEL = 0.9
"""The confidence level of every interval."""
FEWEST_PASSAGES = 3

ALLOWANCE = 0.108
"""The F1 that a passage overstates, for each unit of its entities' mean reach outside it."""
ALLOWANCE_ERROR = 0.026
"""How far a whole pool's passages, less that allowance, still miss a test set's F1."""
USUAL_SPREAD = 0.48
"""The standard error of an F1 is about this, over the root of the mentions that it is from."""
GAIN_ERROR, GAIN_SPREAD = 0.024, 0.21
"""As `ALLOWANCE_ERROR` and `USUAL_SPREAD`, for the gain from one model to another."""
USUAL_WEIGHT = 6
"""The passages that a usual spread is worth, beside the spread that is seen."""

_KEY_MENTIONS, _OUTSIDE, _ENTITIES = 15, 16, 17
"""Columns of a `passage_row`."""

WORTHWHILE_GAIN = 0.01
"""F1 an hour. Labels have stopped paying once even the top of the gain's interval is below it."""


class Estimate(NamedTuple):
    """A value with its interval."""

    value: float
    low: float
    high: float


class Point(NamedTuple):
    """One cycle's model: what it learned from, and its F1."""

    labels: int
    hours: float
    f1: float


class Recent(NamedTuple):
    """What the later half, or more, of the labels has gained on the pool's passages."""

    hours: float
    gain: Estimate

    @property
    def has_stopped_paying(self) -> bool:
        return self.gain.high < WORTHWHILE_GAIN * self.hours


@dataclass(frozen=True)
class Measurement:
    """What the held-out passages show of a project's models."""

    passages: int
    mentions: int
    source: Estimate
    adapted: Estimate
    """Each estimates the CoNLL F1 on whole documents."""
    gain: Estimate
    curve: list[Point]
    recent: Recent | None

    @property
    def has_stopped_paying(self) -> bool:
        return bool(self.recent and self.recent.has_stopped_paying)


def within(task: Task, clusters: Iterable[Cluster]) -> tuple[Clusters, float]:
    """Cut clusters down to a passage, and say how far they reach outside it.

    That reach is the sum over the clusters of log(all their mentions / those in the passage).
    """
    pairs = [(own, c) for c in clusters if (own := tuple(filter(task.holds, c)))]
    outside = sum(math.log(len(whole) / len(own)) for own, whole in pairs)
    return tuple(own for own, _ in pairs), round(outside, 3)


@lru_cache(maxsize=1)
def measurement(progress: Progress) -> Measurement | None:
    """Measure the model behind the present batch. None until enough passages are labelled."""
    batches = [cycle.batch for cycle in progress.cycles]
    return measure(keys_of(progress), batches, progress.setup.singletons)


def keys_of(progress: Progress) -> dict[Task, Clusters]:
    """The clusters that people gave for each held-out passage."""
    return {reply.task: within(reply.task, reply.clusters)[0] for reply in progress.held_out}


def can_score(keys: Mapping[Task, Clusters], singletons: bool) -> bool:
    """Whether there are enough passages, and some mention in them that counts."""
    has_mentions = any(singletons or len(cluster) > 1 for key in keys.values() for cluster in key)
    return len(keys) >= FEWEST_PASSAGES and has_mentions


def rows_of(
    keys: Mapping[Task, Clusters], found: Iterable[Prediction], singletons: bool, source: bool
) -> np.ndarray:
    """A `passage_row` for each prediction that has a key, of the source or the adapted model."""
    rows = [
        passage_row(
            keys[x.task], x.source if source else x.adapted, x.outside[not source], singletons
        )
        for x in sorted(found, key=lambda each: each.task)
        if x.task in keys
    ]
    return np.array(rows).reshape(-1, _ENTITIES + 1)


def measure(
    keys: Mapping[Task, Clusters], batches: Sequence[Batch], singletons: bool
) -> Measurement | None:
    """Score the batches' predictions against the labelled clusters of passages, `keys`.

    An earlier model counts only if it predicted all the passages that the last one did.
    """

    def rows(batch: Batch, source: bool = False) -> np.ndarray:
        return rows_of(keys, batch.predictions, singletons, source)

    if not batches:
        return None
    last = batches[-1]
    source, adapted = rows(last, source=True), rows(last)
    if not can_score(
        {x.task: keys[x.task] for x in last.predictions if x.task in keys}, singletons
    ):
        return None
    earlier = {batch.labels: batch for batch in batches if 0 < batch.labels < last.labels}
    tables = [(b, own) for b in earlier.values() if len(own := rows(b)) == len(adapted)]
    halves = [(batch, table) for batch, table in tables if 2 * batch.labels <= last.labels]
    halves = [(batch, table) for batch, table in halves if batch.hours < last.hours]
    trained = [*tables, (last, adapted)] if last.labels else []
    return Measurement(
        passages=len(adapted),
        mentions=int(adapted[:, _KEY_MENTIONS].sum()),
        source=score(source),
        adapted=score(adapted),
        gain=gain(source, adapted),
        curve=[
            Point(0, 0.0, score(source).value),
            *(Point(batch.labels, batch.hours, score(table).value) for batch, table in trained),
        ],
        recent=next(
            (Recent(last.hours - b.hours, gain(t, adapted, 0)) for b, t in halves[-1:]), None
        ),
    )


@lru_cache(maxsize=10_000)
def passage_row(
    key: Clusters, response: Clusters, outside: float, singletons: bool
) -> tuple[float, ...]:
    """A passage's `COUNT_COLUMNS`, the reach of the model's entities outside, and their number."""
    return *count(key, response, singletons), outside, len(response)


def score(rows: np.ndarray) -> Estimate:
    """The F1 on whole documents, from a `passage_row` for each passage."""
    total = rows.sum(0)
    variance = _toward_usual(_jackknife(_estimate(total - rows)), rows, USUAL_SPREAD)
    margins = _margins(variance + ALLOWANCE_ERROR**2, rows)
    return Estimate(*np.clip(_estimate(total) + margins, 0, 1).tolist())


def gain(before: np.ndarray, after: np.ndarray, error: float = GAIN_ERROR) -> Estimate:
    """The gain in F1 between two models' rows for the same passages.

    With no `error`, the interval is for the pool's passages, and not for other documents.
    """
    old, new = before.sum(0), after.sum(0)
    seen = _jackknife(_estimate(new - after) - _estimate(old - before))
    # Models that differ more than usual have a wider spread than usual.
    variance = max(seen, _toward_usual(seen, after, GAIN_SPREAD))
    margins = _margins(variance + error**2, after)
    return Estimate(*(_estimate(new) - _estimate(old) + margins).tolist())


def _estimate(totals: np.ndarray) -> np.ndarray:
    reach = totals[..., _OUTSIDE] / np.maximum(totals[..., _ENTITIES], 1)
    return np.maximum(f1_scores(totals[..., :_OUTSIDE])["f1"] - ALLOWANCE * reach, 0)


def _jackknife(without_each: np.ndarray) -> float:
    return (len(without_each) - 1) * float(without_each.var())


def _toward_usual(variance: float, rows: np.ndarray, spread: float) -> float:
    """Blend a variance with the usual one, since a few passages may agree by chance."""
    seen, usual = len(rows) - 1, spread**2 / max(rows[:, _KEY_MENTIONS].sum(), 1)
    return (seen * variance + USUAL_WEIGHT * usual) / (seen + USUAL_WEIGHT)


def _margins(variance: float, rows: np.ndarray) -> np.ndarray:
    quantile = stdtrit(len(rows) - 1 + USUAL_WEIGHT, (1 + LEVEL) / 2)
    return quantile * math.sqrt(variance) * np.array([0, -1, 1])
