"""From the spec of a search to its cells, whose values Optuna fills in as they start."""

import json
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from coref.errors import SettingsError
from coref.settings import TrainingSettings, TrialSettings
from ray_jobs.cells.active import Stage
from ray_jobs.cells.protocol import Cell, Description
from ray_jobs.cells.search import CANDIDATE, RUNGS, CandidateCell, Prices
from sweeps.launch import report_folder
from sweeps.planning.active import MAX_CYCLES, active_source, find_strategy, trial_settings
from sweeps.planning.sweep import PlannedSweep
from sweeps.planning.targets import Target, checked_split, load_targets, short_hash
from sweeps.tuning.spec import Range, TuneSpec, with_values
from sweeps.tuning.study import AS_GIVEN, NUMBER, VALUES, Search

logger = logging.getLogger(__name__)

STUDY_FILE = "study.log"


@dataclass(frozen=True)
class Tuning:
    plan: PlannedSweep
    spec: TuneSpec
    base: TrialSettings
    folders: Sequence[Path]
    dev_documents: int
    dev_mentions: int
    unfixed: Sequence[str]
    """The domains whose test set depends on the seed."""


def plan_search(spec: TuneSpec, folders: Sequence[Path] = ()) -> Tuning:
    base = _base(spec)
    strategies = dict.fromkeys([base.strategy, *spec.space.strategy])
    code = tuple(filter(None, (find_strategy(strategy, folders) for strategy in strategies)))
    source = active_source(spec)
    targets = [t.of_model(source, spec.model, "the source model") for t in load_targets(spec)]
    stages: list[tuple[int, Stage]] = []
    for target in map(_without_test, targets):
        stages += [
            (s, target.stage(source, checked_split(spec, target, s, False))) for s in spec.seeds
        ]
    searched = spec.model_dump(
        include={"space", "sampler", "sampler_seed", "early_stopping", "seeds", "hours"}
    )
    conditions = {
        name: value for target in targets for name, value in target.conditions.items()
    } | {
        "the search's settings": short_hash(searched, vars(spec.costs), [t.name for t in targets]),
        "the trial settings": short_hash(base.model_dump(), [each.fingerprint for each in code]),
    }
    params = {"domain": "+".join(t.name for t in targets)[:500], "evaluate_on": "dev"}
    cells = [
        CandidateCell(
            Description(
                kind=CANDIDATE,
                name=f"candidate {number}",
                params=params | {NUMBER: str(number)},
                conditions=conditions,
                tags=targets[0].tags,
                expected_steps=RUNGS,
            ),
            *(tuple(stages), base, None, code),
        )
        for number in (AS_GIVEN, *range(int(min(spec.trials, spec.space.size()))))
    ]
    name = spec.name or f"tune-{params['domain']}"[:200]
    steering = partial(
        Search, spec, partial(_with_values, spec), path=report_folder(name) / STUDY_FILE
    )
    dev = {d for _, stage in stages for d in stage.split.value.evaluation}
    return Tuning(
        PlannedSweep(name, spec, cells, [source.model.value.settings.encoder], steering),
        *(spec, base, folders, len(dev), sum(len(cluster) for d in dev for cluster in d.clusters)),
        unfixed=[target.name for target in targets if not target.corpus.parts],
    )


def _without_test(target: Target) -> Target:
    """Where the seed draws the test set, seed 0's is kept out of every seed's split."""
    corpus = target.corpus
    pool, dev, test = corpus.divide(0)
    parts = ("train",) * len(pool) + ("dev",) * len(dev) + ("test",) * len(test)
    fixed = replace(corpus, documents=(*pool, *dev, *test), parts=cast(Any, parts), folds=False)
    return replace(target, corpus=fixed)


def _base(spec: TuneSpec) -> TrialSettings:
    """The spec's own settings, once they and the ends of every dimension are known to be valid."""
    for key in ("strategies", "k", "m"):
        if len(getattr(spec, key)) > 1 or any(key in d.model_fields_set for d in spec.domains):
            raise SettingsError(f"a search has one `{key}`; list its choices under `space`")
    if spec.rollback:
        raise SettingsError("a search does not evaluate online; leave `rollback` out")
    dimensions = spec.space.dimensions()
    if not dimensions:
        raise SettingsError("`space` is empty; name what to search")
    which = "space" if "space" in spec.model_fields_set else "the default `space`"
    methods = {*spec.space.method} or {spec.fine_tuning.method}
    fixed = {"strategy": spec.strategies[0], "k": spec.k[0], "m": spec.m[0]}
    base = trial_settings(spec).model_copy(update=fixed)
    for name, given in dimensions.items():
        needs = (
            "gradient"
            if name in TrainingSettings.model_fields
            else "adapt" * name.endswith("_freedom")
        )
        if needs and needs not in methods:
            raise SettingsError(f"{which}: `{name}` has no effect unless the method is `{needs}`")
        for value in (given.low, given.high) if isinstance(given, Range) else given:
            try:
                settings = _budgeted(spec, with_values(base, {name: value}))
            except ValidationError as error:
                problem = error.errors()[0]["msg"].replace("Input", f"`{name}`", 1)
                raise SettingsError(f"space: {problem}, not {value}") from None
            if settings.spans > settings.k * MAX_CYCLES:
                raise SettingsError(
                    f"the budget is over the limit of {MAX_CYCLES:,} cycles a trial"
                )
    return base


def _budgeted(spec: TuneSpec, settings: TrialSettings) -> TrialSettings:
    """Under hours, enough cycles to pass the budget even if most of them cannot be filled."""
    if not spec.hours:
        return settings
    labels = spec.hours / spec.costs.hours(settings.strategy, 1.0, 0.0)
    return settings.model_copy(update={"spans": settings.k * math.ceil(4 * labels / settings.k)})


def _with_values(spec: TuneSpec, cell: Cell, values: Mapping[str, Any]) -> Cell:
    cell = cast(CandidateCell, cell)
    settings, prices = _budgeted(spec, with_values(cell.settings, values)), None
    if spec.hours:
        hours = partial(spec.costs.hours, settings.strategy)
        prices = Prices(hours(1.0, 0.0) / spec.hours, hours(0.0, 1.0) / spec.hours)
    changes = {
        "chosen": {name: "all" if value is None else str(value) for name, value in values.items()},
        "tags": cell.description.tags | {VALUES: json.dumps(values)},
    }
    description = cell.description.model_copy(update=changes)
    return replace(cell, description=description, settings=settings, prices=prices)
