"""Makes a search's cells: one for each candidate, whose values Optuna fills in as it starts."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from analysis.axes import PLAN, SOURCE
from analysis.names import listed
from coref.errors import SettingsError
from coref.settings import GOLD, TrainingSettings, TrialSettings
from ray_jobs.cells.protocol import Cell, Description
from ray_jobs.cells.search import CANDIDATE, RUNGS, CandidateCell
from ray_jobs.tracking.conditions import TRIAL_SETTINGS
from ray_jobs.tracking.reader import sweep_to_resume
from sweeps.launch import report_folder
from sweeps.planning.features import FeaturesSoFar
from sweeps.planning.overlap import Overlap
from sweeps.planning.plug_ins import find_plug_ins
from sweeps.planning.source_models import encoders_of, source_models, staged
from sweeps.planning.sweep import PlannedSweep
from sweeps.planning.targets import Target, checked_split, load_targets, short_hash
from sweeps.specs.active import MAX_CYCLES
from sweeps.tuning.search import AS_GIVEN, NUMBER, VALUES, Search
from sweeps.tuning.spec import Range, TuneSpec, with_values

STUDY_FILE = "study.log"
_WITH_FREEDOMS = ("head", "encoder", "adapt")


@dataclass(frozen=True)
class PlannedSearch:
    """A search that is ready to launch, and what it takes to report on it afterwards."""

    planned: PlannedSweep
    spec: TuneSpec
    base: TrialSettings
    """The spec's own settings, which each candidate changes."""
    folders: Sequence[Path]
    dev_documents: int
    dev_mentions: int
    unfixed: Sequence[str]
    """The domains whose test set depends on the seed."""


def plan_search(spec: TuneSpec, folders: Sequence[Path] = ()) -> PlannedSearch:
    """Check the spec and list its candidates. The user's modules are looked for in `folders`."""
    domains = load_targets(spec)
    joined = "+".join(target.name for target in domains)
    name = spec.name or f"tune-{joined}"[:200]
    features = FeaturesSoFar(sweep_to_resume(name), spec.encoding)
    base = _base(spec)
    by_method = [with_values(base, {"method": name}).fine_tuning for name in spec.space.method]
    recipes = [base.fine_tuning, *spec.space.fine_tuning, *by_method]
    code = tuple(find_plug_ins([base.strategy, *spec.space.strategy], recipes, folders).values())
    paths = spec.model_paths()
    sources, overlap = source_models(spec, paths), Overlap()
    splits = [
        (domain, seed, checked_split(spec, domain, seed, False))
        for domain in map(_without_test, domains)
        for seed in spec.seeds
    ]
    placed = {
        path: [
            (seed, *staged(spec, domain, *named, split, overlap, features))
            for domain, seed, split in splits
        ]
        for path, named in zip(paths, sources.items(), strict=True)
    }
    stages = {path: tuple((seed, stage) for seed, _, stage in own) for path, own in placed.items()}
    targets = [target for _, target, _ in placed[paths[0]]]
    hashes = {path: [t.params["model_hash"] for _, t, _ in own] for path, own in placed.items()}
    conditions = {name: value for target in targets for name, value in target.conditions.items()}
    conditions["the search's settings"] = _search_hash(spec, hashes, domains)
    conditions[TRIAL_SETTINGS] = short_hash(base.model_dump(), [each.fingerprint for each in code])
    params = {"domain": joined[:500], "evaluate_on": "dev"}
    cells = [
        CandidateCell(
            Description(
                kind=CANDIDATE,
                name=f"candidate {number}",
                params=params | {NUMBER: str(number)},
                conditions=conditions,
                tags=targets[0].tags,
                expected_steps=RUNGS,
                cycle_timeout=spec.cycle_timeout,
            ),
            *(stages, paths[0], _budgeted(spec, base), spec.hours, code),
            trains_encoder=any(recipe.trains_encoder for recipe in recipes),
        )
        for number in (AS_GIVEN, *range(int(min(spec.trials, spec.space.size()))))
    ]
    named = {
        path: listed(dict.fromkeys(target.chosen.get(SOURCE, path) for _, target, _ in own))
        for path, own in placed.items()
    }
    steering = partial(
        Search,
        spec,
        partial(_with_values, spec, base, named),
        path=report_folder(name) / STUDY_FILE,
    )
    encoders = encoders_of(stage for own in stages.values() for _, stage in own)
    dev = {document for _, _, split in splits for document in split.evaluation}
    return PlannedSearch(
        PlannedSweep(name, spec, cells, encoders, steering, code),
        *(spec, base, folders, len(dev), sum(len(cluster) for d in dev for cluster in d.clusters)),
        unfixed=[target.name for target in domains if not target.corpus.parts],
    )


def _search_hash(spec: TuneSpec, models: Mapping[str, list[str]], targets: Sequence[Target]) -> str:
    searched = spec.model_dump(
        include={"space", "sampler", "sampler_seed", "early_stopping", "seeds"}
    )
    if spec.space.model:
        names = spec.space.dimensions()["model"]
        searched["space"]["model"] = [names, [models[path] for path in spec.space.model]]
    return short_hash(searched, [target.name for target in targets])


def _without_test(target: Target) -> Target:
    """The domain with seed 0's test set fixed, so that no seed's pool or dev set has any of it."""
    corpus = target.corpus
    pool, dev, test = corpus.divide(0)
    parts = ("train",) * len(pool) + ("dev",) * len(dev) + ("test",) * len(test)
    fixed = replace(corpus, documents=(*pool, *dev, *test), parts=cast(Any, parts), folds=False)
    return replace(target, corpus=fixed)


def _base(spec: TuneSpec) -> TrialSettings:
    """The spec's own settings. Raises `SettingsError` if they, or the space's ends, are invalid."""
    for key in map(spec.key, PLAN):
        if len(getattr(spec, key)) > 1 or any(key in d.model_fields_set for d in spec.domains):
            raise SettingsError(f"a search has one `{key}`; list its choices under `space`")
    if spec.rollback:
        raise SettingsError("a search does not evaluate online; leave `rollback` out")
    if spec.baselines or {*spec.annotator, *spec.space.annotator} != {GOLD}:
        raise SettingsError(
            "a search learns from gold labels; compare annotators and baselines by `al`"
        )
    if spec.growth:
        raise SettingsError("a search has cycles of one size; leave `growth` out")
    dimensions = spec.space.dimensions()
    if not dimensions:
        raise SettingsError("`space` is empty; name what to search")
    which = "space" if "space" in spec.model_fields_set else "the default `space`"
    if spec.space.method and spec.space.fine_tuning:
        raise SettingsError("space: give `method` or `fine_tuning`, not both")
    recipes = spec.space.fine_tuning or spec.fine_tuning
    methods = spec.space.method or [recipe.method for recipe in recipes]
    base = next(spec.trial_settings(spec.domains[0]))
    for name, given in dimensions.items():
        needs = _recipes_with(name)
        if needs and not set(needs) & set(methods):
            either = " or ".join(f"`{method}`" for method in needs)
            raise SettingsError(f"{which}: `{name}` has no effect unless the method is {either}")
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


def _recipes_with(dimension: str) -> tuple[str, ...]:
    """The recipes that have this parameter, or none if it is not a recipe's parameter."""
    if dimension in TrainingSettings.model_fields:
        return ("gradient",)
    return _WITH_FREEDOMS if dimension.endswith("_freedom") else ()


def _budgeted(spec: TuneSpec, settings: TrialSettings) -> TrialSettings:
    """The settings with a budget in spans, since a candidate is read between whole cycles.

    Under `hours`, there are enough cycles to pass the budget even if most cannot be filled.
    """
    cycles = math.ceil(4 * spec.most_labels(settings.strategy) / settings.k)
    spans = settings.k * cycles if spec.hours else settings.spans
    return settings.model_copy(update={"spans": spans, "hours": None})


def _with_values(
    spec: TuneSpec,
    base: TrialSettings,
    sources: Mapping[str, str],
    cell: Cell,
    values: Mapping[str, Any],
) -> Cell:
    """Give a candidate its values. `sources` names the models that each `model` stands for."""
    cell = cast(CandidateCell, cell)
    settings = _budgeted(spec, with_values(base, values))
    chosen = {name: "all" if value is None else str(value) for name, value in values.items()}
    changes = {
        "chosen": chosen | {SOURCE: sources[spec.model_path(values)]},
        "tags": cell.description.tags | {VALUES: json.dumps(values)},
    }
    description = cell.description.model_copy(update=changes)
    return replace(cell, description=description, settings=settings, model=spec.model_path(values))
