"""Makes the cells of an active-learning sweep from its spec."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from analysis.axes import FINE_TUNING, MODEL
from coref.errors import SettingsError
from coref.parameters import split_call
from coref.settings import TrainingSettings, TrialSettings
from ray_jobs.cells.active import CEILING, TRIAL, CeilingCell, Stage, TrialCell
from ray_jobs.cells.programs import SentProgram
from ray_jobs.cells.protocol import Cell, Description
from ray_jobs.cells.user_code import UserCode, code_condition
from ray_jobs.tracking.conditions import TRIAL_SETTINGS
from ray_jobs.tracking.layout import DESCRIPTION, PLAN_NAME
from ray_jobs.tracking.reader import sweep_to_resume
from sweeps.planning.features import FeaturesSoFar
from sweeps.planning.online_cells import Timing, joint_cells
from sweeps.planning.overlap import Overlap
from sweeps.planning.plug_ins import find_plug_ins
from sweeps.planning.programs import Programs
from sweeps.planning.source_models import encoders_of, source_models, staged
from sweeps.planning.sweep import PlannedSweep
from sweeps.planning.targets import (
    Target,
    check_cell_count,
    checked_split,
    load_targets,
    short_hash,
)
from sweeps.results.commands import trial_description
from sweeps.results.plans import plan_name
from sweeps.specs.active import MAX_CYCLES, TRIAL_AXES, ActiveSpec, as_plan

_SHARED = {"spans", "hours", "growth", "costs", "document_rule"}
_IN_PARAMS = {*TRIAL_AXES, *_SHARED, "seed"} - {FINE_TUNING.name}
"""The settings that a trial's params spell out in full. Its identity has a hash of all others."""


def plan_active(spec: ActiveSpec, folders: Sequence[Path] = ()) -> PlannedSweep:
    """Check the spec and list its cells. The user's own modules are looked for in `folders`.

    Trials are grouped by model and split, which actors keep loaded. Ceilings are slow, and go last.
    """
    _check(spec)
    code = find_plug_ins(spec.strategies, spec.fine_tuning, folders)
    programs = Programs(spec, folders)
    sources, domains = source_models(spec, spec.model), load_targets(spec)
    name = spec.name or "+".join(domain.name for domain in domains)[:200]
    features = FeaturesSoFar(sweep_to_resume(name), spec.encoding)
    trainings = [*(recipe.training for recipe in spec.fine_tuning), spec.ceiling]
    stops_early = any(training and training.patience for training in trainings)
    trials: list[TrialCell] = []
    online: list[Cell] = []
    ceilings: dict[str, Cell] = {}
    baselines: dict[str, Cell] = {}
    overlap, timing = Overlap(), Timing(spec)
    for domain in domains:
        splits = {seed: checked_split(spec, domain, seed, stops_early) for seed in spec.seeds}
        baselines |= programs.baselines(domain, splits.values())
        for model, source in sources.items():
            own: list[tuple[Target, TrialCell]] = []
            for seed, split in splits.items():
                target, stage = staged(spec, domain, model, source, split, overlap, features)
                for settings in spec.trial_settings(domain.domain, seed):
                    annotator = programs.annotator(settings.annotator, domain, split)
                    trial = _trial(spec, name, target, stage, settings, code, annotator)
                    own.append((target, trial))
                if spec.ceiling:
                    ceiling = _ceiling(target, stage, spec.ceiling)
                    ceilings[ceiling.description.identity] = ceiling
            trials += [trial for _, trial in own]
            online += joint_cells(spec, timing, own)
    cells = [*baselines.values(), *trials, *online, *ceilings.values()]
    encoders = encoders_of(trial.stage for trial in trials)
    return PlannedSweep(name, spec, cells, encoders, code=(*code.values(), *programs.code))


def _check(spec: ActiveSpec) -> None:
    grids = [spec.grid(domain) for domain in spec.domains]
    plans = len(spec.model) * sum(math.prod(map(len, grid.values())) for grid in grids)
    check_cell_count(plans * len(spec.seeds) * (1 + len(spec.rollback)))
    smallest = min(min(grid["k"]) for grid in grids)
    if max(map(spec.most_labels, spec.strategies)) > smallest * MAX_CYCLES:
        budget, unit = (f"{spec.hours:g}", "hours") if spec.hours else (f"{spec.spans:,}", "spans")
        raise SettingsError(
            f"{budget} {unit} at k = {smallest} are over the limit of {MAX_CYCLES:,} cycles "
            f"a trial; raise k, or lower `{unit}`"
        )
    if any(r.method != "gradient" and r.training != TrainingSettings() for r in spec.fine_tuning):
        raise SettingsError("`fine_tuning.training` has no effect without `method: gradient`")


def _trial(
    spec: ActiveSpec,
    sweep: str,
    target: Target,
    stage: Stage,
    settings: TrialSettings,
    code: Mapping[str, UserCode],
    annotator: SentProgram | None,
) -> TrialCell:
    if annotator:  # Its path or address is kept out of the run.
        settings = settings.model_copy(update={"annotator": annotator.program.label})
    plan = as_plan(settings, target.chosen[MODEL.name])
    group = plan_name(target.name, plan)
    name = f"{group}{target.source_suffix} seed={settings.seed}"
    used = (split_call(settings.strategy)[0], settings.fine_tuning.method)
    own_code = {each: code[each] for each in used if each in code}
    description = Description(
        kind=TRIAL,
        name=name,
        params={
            **target.params,
            **{axis: plan.params[axis] for axis in TRIAL_AXES},
            **_shared_params(settings),
            "split_hash": stage.split.value.fingerprint,
            "seed": str(settings.seed),
        },
        conditions={
            **target.conditions,
            TRIAL_SETTINGS: short_hash(settings.model_dump(exclude=_IN_PARAMS)),
            **{code_condition(each): source.short_hash for each, source in own_code.items()},
            **(annotator.conditions if annotator else {}),
        },
        axis_values=target.axis_values | {TRIAL_SETTINGS: plan.fine_tuning},
        tags={
            **target.tags,
            "settings": settings.model_dump_json(),
            PLAN_NAME: group,
            DESCRIPTION: trial_description(sweep, name),
        },
        chosen=target.chosen,
        expected_steps=1 + _cycles(settings, spec.most_labels(settings.strategy)),
        cycle_timeout=spec.cycle_timeout,
    )
    return TrialCell(description, stage, settings, tuple(own_code.values()), annotator)


def _shared_params(settings: TrialSettings) -> dict[str, str]:
    """The settings that are no axis, and so must be the same in the whole grid."""
    budget = f"{settings.hours} hours" if settings.hours else str(settings.spans)
    growth = f", growth {settings.growth:g}" if settings.growth else ""
    prices = " ".join(f"{key}={seconds}" for key, seconds in asdict(settings.costs).items())
    return {"budget": budget + growth, "prices": prices, "document_rule": settings.document_rule}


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
