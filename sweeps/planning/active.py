"""From an active-learning spec to its cells."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path

from analysis.axes import Plan
from coref.errors import SettingsError
from coref.parameters import split_call
from coref.settings import AnnotationCosts, FineTuning, TrainingSettings, TrialSettings
from ray_jobs.cells.active import CEILING, TRIAL, CeilingCell, Stage, TrialCell
from ray_jobs.cells.protocol import Cell, Description
from ray_jobs.cells.user_code import UserCode, code_condition
from ray_jobs.tracking.conditions import TRIAL_SETTINGS
from ray_jobs.tracking.layout import DESCRIPTION, PLAN_NAME
from ray_jobs.tracking.reader import sweep_to_resume
from sweeps.planning.defaults import with_first_defaults
from sweeps.planning.features import FeaturesSoFar
from sweeps.planning.online_cells import joint_cells
from sweeps.planning.overlap import Overlap
from sweeps.planning.plug_ins import find_plug_ins
from sweeps.planning.source_models import encoders_of, source_models, staged
from sweeps.planning.sweep import PlannedSweep
from sweeps.planning.targets import (
    Target,
    check_cell_count,
    checked_split,
    load_targets,
    short_hash,
)
from sweeps.planning.timing import Timing
from sweeps.results.commands import trial_description
from sweeps.results.plans import plan_name
from sweeps.specs.active import ActiveSpec
from sweeps.specs.choices import recipe_name

MAX_CYCLES = 10_000


def plan_active(given: ActiveSpec, folders: Sequence[Path] = ()) -> PlannedSweep:
    """Trials are grouped by model and split, which actors keep. Ceilings are slow, and go last."""
    _check_size(given)
    if any(r.method != "gradient" and r.training != TrainingSettings() for r in given.fine_tuning):
        raise SettingsError("`fine_tuning.training` has no effect without `method: gradient`")
    code = find_plug_ins(given.strategies, given.fine_tuning, folders)
    sources = source_models(given, given.model)
    targets = load_targets(given)
    name = given.name or "+".join(target.name for target in targets)[:200]
    stored = sweep_to_resume(name)
    spec, defaults = with_first_defaults(given, stored)
    if spec.model != given.model:
        sources = source_models(spec, spec.model)
    trainings = [*(recipe.training for recipe in spec.fine_tuning), spec.ceiling]
    stops_early = any(training and training.patience for training in trainings)
    trials: list[TrialCell] = []
    online: list[Cell] = []
    ceilings: dict[str, Cell] = {}
    overlap, timing, features = Overlap(), Timing(spec), FeaturesSoFar(stored)
    for domain in targets:
        splits = {seed: checked_split(spec, domain, seed, stops_early) for seed in spec.seeds}
        for model, source in sources.items():
            own: list[tuple[Target, TrialCell]] = []
            for seed, split in splits.items():
                target, stage = staged(spec, domain, model, source, split, overlap, features)
                own += [(target, trial) for trial in _trials(spec, target, stage, seed, code)]
                if spec.ceiling:
                    ceiling = _ceiling(target, stage, spec.ceiling)
                    ceilings[ceiling.description.identity] = ceiling
            trials += [trial for _, trial in own]
            online += joint_cells(spec, timing, own)
    encoders = encoders_of(trial.stage for trial in trials)
    trials = [_with_commands(trial, name) for trial in trials]
    cells = [*trials, *online, *ceilings.values()]
    return PlannedSweep(name, spec, cells, encoders, defaults, code=tuple(code.values()))


def _check_size(spec: ActiveSpec) -> None:
    grids = [(spec.setting(domain, "k"), spec.setting(domain, "m")) for domain in spec.domains]
    axes = (spec.model, spec.fine_tuning, spec.annotator_error, spec.strategies, spec.seeds)
    count = math.prod(map(len, axes)) * sum(len(k) * len(m) for k, m in grids)
    check_cell_count(count * (1 + len(spec.rollback)))
    smallest = min(min(k) for k, _ in grids)
    if max(map(spec.most_labels, spec.strategies)) > smallest * MAX_CYCLES:
        budget, unit = (f"{spec.hours:g}", "hours") if spec.hours else (f"{spec.spans:,}", "spans")
        raise SettingsError(
            f"{budget} {unit} at k = {smallest} are over the limit of {MAX_CYCLES:,} cycles "
            f"a trial; raise k, or lower `{unit}`"
        )


def _budget_params(spec: ActiveSpec) -> dict[str, str]:
    params = {"budget": f"{spec.hours} hours" if spec.hours else str(spec.spans)}
    if spec.growth:
        params["budget"] += f", growth {spec.growth:g}"
    if spec.costs != AnnotationCosts():
        params["prices"] = " ".join(f"{key}={value}" for key, value in asdict(spec.costs).items())
    return params


def _common_settings(spec: ActiveSpec, recipe: FineTuning, error: float) -> TrialSettings:
    """All but the strategy, k, m and the seed."""
    budget = {"hours": spec.hours} if spec.hours else {"spans": spec.spans}
    return TrialSettings(
        document_rule=spec.document_rule,
        fine_tuning=recipe,
        annotator_error=error,
        costs=spec.costs,
        growth=spec.growth,
    ).model_copy(update=budget)


def _trials(
    spec: ActiveSpec, target: Target, stage: Stage, seed: int, code: Mapping[str, UserCode]
) -> Iterator[TrialCell]:
    """Stored sweeps are found by these params and conditions, so their forms must not change."""
    params = {
        **target.params,
        **_budget_params(spec),
        "split_hash": stage.split.value.fingerprint,
        "document_rule": spec.document_rule,
        "seed": str(seed),
    }
    ks, ms = (spec.setting(target.domain, key) for key in ("k", "m"))
    for recipe, error in product(spec.fine_tuning, spec.annotator_error):
        common = _common_settings(spec, recipe, error)
        conditions = target.conditions | {TRIAL_SETTINGS: short_hash(common.model_dump())}
        named = target.chosen | {"fine_tuning": recipe_name(recipe)}
        axis_values = target.axis_values | {TRIAL_SETTINGS: f"{named['fine_tuning']} {error}"}
        for k, m, strategy in product(ks, ms, spec.strategies):
            place = {"strategy": strategy, "k": k, "m": m}
            plan = Plan.of({**named, **place, "annotator_error": error})
            settings = common.model_copy(update=place | {"seed": seed})
            identifying = {key: value for key, value in plan.params.items() if key not in named}
            own = {n: code[n] for n in (split_call(strategy)[0], recipe.method) if n in code}
            sources = {code_condition(name): each.short_hash for name, each in own.items()}
            group = plan_name(target.name, plan)
            description = Description(
                kind=TRIAL,
                name=f"{group}{target.source_suffix} seed={seed}",
                params=params | identifying | {"fine_tuning": recipe.method},
                conditions=conditions | sources,
                axis_values=axis_values,
                tags=target.tags | {"settings": settings.model_dump_json(), PLAN_NAME: group},
                chosen=named,
                expected_steps=1 + _cycles(settings, spec.most_labels(strategy)),
                cycle_timeout=spec.cycle_timeout,
            )
            yield TrialCell(description, stage, settings, tuple(own.values()))


def _with_commands(trial: TrialCell, sweep: str) -> TrialCell:
    own = trial.description
    tags = own.tags | {DESCRIPTION: trial_description(sweep, own.name)}
    return replace(trial, description=own.model_copy(update={"tags": tags}))


def _cycles(settings: TrialSettings, labels: float) -> int:
    cycles = asked = 0
    while asked < labels:
        cycles, asked = cycles + 1, asked + settings.batch_size(asked)
    return cycles


def _ceiling(target: Target, stage: Stage, training: TrainingSettings) -> CeilingCell:
    split_hash = stage.split.value.fingerprint
    description = target.describe(
        CEILING,
        f"ceiling split={split_hash[:6]}",
        params={"split_hash": split_hash},
        conditions={"the ceiling's training": short_hash(training.model_dump())},
        tags={"settings": training.model_dump_json()},
    )
    return CeilingCell(description, stage, training)
