"""Curves that MLflow's charts can average.

MLflow averages the runs that have a point at the same step, and a plan's seeds label different
counts in different times. So each trial is also read at steps that all of its plan's trials share.
The steps follow from the settings alone: another seed can only add later ones, which matters
because MLflow cannot take a point back.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, takewhile

import numpy as np

from analysis.axes import Plan
from coref.active.strategies import question_of
from coref.settings import TrialSettings
from ray_jobs.cells.active import TRIAL
from ray_jobs.tracking.means import Curves, MeanRun, log_means, set_plan_tags
from ray_jobs.tracking.reader import StoredRun, StoredSweep
from sweeps.results.migrations import hours_of
from sweeps.results.plans import plan_name, plan_of, settings_of

_STEPS_IN_A_BUDGET = 20
_MEAN_SCORES = ("f1", "muc_f1", "f1_without_singletons")


def log_charts(sweep: StoredSweep) -> None:
    """Log each plan's mean curves, and its trials' curves at the same steps."""
    plans: dict[tuple[str, Plan], list[StoredRun]] = defaultdict(list)
    names = {}
    current = {run.identity for run in sweep.runs}
    for run in (run for run in sweep.every_run.values() if run.kind == TRIAL):
        place = run.params["domain"], plan_of(run, sweep)
        names[run.identity] = plan_name(*place) + " (set aside)" * (run.identity not in current)
        if run.is_finished and run.identity in current:
            plans[place].append(run)
    set_plan_tags(sweep, names)
    means = [_mean_run(*place, runs) for place, runs in plans.items()]
    # MLflow draws the newest runs at first, so a domain's best go last.
    log_means(sweep, sorted(means, key=lambda mean: (mean.params["domain"], _final_f1(mean))))


def _mean_run(domain: str, plan: Plan, runs: Sequence[StoredRun]) -> MeanRun:
    settings = settings_of(runs[0])
    spans = [[point["spans"] for point in run.curve] for run in runs]
    minutes = [[60 * hours_of(run, point) for point in run.curve] for run in runs]
    axes = {
        "spans": (spans, span_steps(settings, max(map(max, spans)))),
        "minutes": (minutes, minute_steps(settings, max(map(max, minutes)))),
    }
    trials: dict[str, Curves] = {run.run_id: {} for run in runs}
    mean: Curves = {}
    for unit, (spent, steps) in axes.items():
        for score in _MEAN_SCORES:
            # As in the report, a trial that ended sooner counts with its last score.
            values = [
                np.interp(steps, own, [point[score] for point in run.curve]).tolist()
                for run, own in zip(runs, spent, strict=True)
            ]
            mean[f"mean_{score}_by_{unit}"] = dict(zip(steps, np.mean(values, 0), strict=True))
            for run, own in zip(runs, values, strict=True) if score == "f1" else ():
                trials[run.run_id][f"f1_by_{unit}"] = dict(zip(steps, own, strict=True))
    return MeanRun(plan_name(domain, plan), {"domain": domain, **plan.params}, mean, trials)


def _final_f1(mean: MeanRun) -> float:
    *_, last = mean.curves["mean_f1_by_spans"].values()
    return last


def span_steps(settings: TrialSettings, end: float) -> list[int]:
    """The label counts to draw: round numbers and ends of cycles, until one reaches `end`.

    >>> span_steps(TrialSettings(k=25, spans=300), end=41)
    [0, 10, 20, 25, 30, 40, 50]
    """
    budget = settings.hours / _label_hours(settings) if settings.hours else settings.spans
    cycles = [0]
    while cycles[-1] < end:
        cycles.append(cycles[-1] + settings.batch_size(cycles[-1]))
    return _steps(budget, end, [*cycles, *([] if settings.hours else [settings.spans])])


def minute_steps(settings: TrialSettings, end: float) -> list[int]:
    """The annotator minutes to draw: round numbers and the budget, until one reaches `end`.

    >>> minute_steps(TrialSettings(hours=2), end=11.5)
    [0, 5, 10, 15]
    """
    budget = 60 * (settings.hours or settings.spans * _label_hours(settings))
    return _steps(budget, end, [math.ceil(budget)] if settings.hours else [])


def _label_hours(settings: TrialSettings) -> float:
    return question_of(settings.strategy).hours(settings.costs, 1, 0, 0, settings.annotator)


def _steps(budget: float, end: float, others: Sequence[int]) -> list[int]:
    width = max(takewhile(lambda n: n <= max(1, budget / _STEPS_IN_A_BUDGET), _round_numbers()))
    steps = sorted({*range(0, math.ceil(end) + width, width), *others})
    return steps[: int(np.searchsorted(steps, end)) + 1]


def _round_numbers() -> Iterator[int]:
    return (digit * 10**power for power in count() for digit in (1, 2, 5))
