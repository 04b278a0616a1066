"""From an active-learning spec to its cells."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from coref.active.strategies import load_strategy
from coref.errors import ModelError, SettingsError
from coref.models.store import read_model
from coref.settings import TrainingSettings, TrialSettings
from ray_jobs.cells.active import CEILING, TRIAL, CeilingCell, Stage, TrialCell
from ray_jobs.cells.protocol import Cell, Description
from ray_jobs.cells.source_models import SharedModel
from ray_jobs.cells.user_code import UserCode, find_code
from sweeps.planning.model_variants import variant
from sweeps.planning.online_cells import joint_cells
from sweeps.planning.sweep import PlannedSweep
from sweeps.planning.targets import (
    Target,
    check_cell_count,
    checked_split,
    load_targets,
    short_hash,
)
from sweeps.specs.active import ActiveSpec

logger = logging.getLogger(__name__)

MAX_CYCLES = 10_000


def plan_active(spec: ActiveSpec, folders: Sequence[Path] = ()) -> PlannedSweep:
    """Trials are grouped by split, which actors keep. Ceilings are slow, so they start last."""
    _check_size(spec)
    if spec.fine_tuning.method != "gradient" and spec.fine_tuning.training != TrainingSettings():
        raise SettingsError("`fine_tuning.training` has no effect without `method: gradient`")
    code = {strategy: find_strategy(strategy, folders) for strategy in spec.strategies}
    source = active_source(spec)
    targets = [each.of_model(source, spec.model, "the source model") for each in load_targets(spec)]
    stops_early = spec.fine_tuning.training.patience or (spec.ceiling and spec.ceiling.patience)
    trials: list[TrialCell] = []
    online: list[Cell] = []
    ceilings: list[Cell] = []
    for target in targets:
        stages: dict[str, Stage] = {}
        first = len(trials)
        for seed in spec.seeds:
            split = checked_split(spec, target, seed, bool(stops_early))
            if split.fingerprint not in stages:
                stages[split.fingerprint] = stage = target.stage(source, split)
                ceilings += [_ceiling(target, stage, spec.ceiling)] if spec.ceiling else []
            trials += _trials(spec, target, stages[split.fingerprint], seed, code)
        online += joint_cells(spec, target, trials[first:])
    name = spec.name or "+".join(target.name for target in targets)[:200]
    return PlannedSweep(
        name, spec, [*trials, *online, *ceilings], [source.model.value.settings.encoder]
    )


def _check_size(spec: ActiveSpec) -> None:
    grids = [(spec.setting(domain, "k"), spec.setting(domain, "m")) for domain in spec.domains]
    count = len(spec.strategies) * len(spec.seeds) * sum(len(k) * len(m) for k, m in grids)
    check_cell_count(count * (1 + len(spec.rollback)))
    smallest = min(min(k) for k, _ in grids)
    if spec.spans > smallest * MAX_CYCLES:
        raise SettingsError(
            f"{spec.spans:,} spans at k = {smallest} are over the limit of {MAX_CYCLES:,} cycles "
            "a trial; raise k, or lower `spans`"
        )


def find_strategy(strategy: str, folders: Sequence[Path]) -> UserCode | None:
    module, is_users, _ = strategy.partition(":")
    code = find_code(module, folders) if is_users else None
    if code:
        code.install()
    load_strategy(strategy)
    return code


def active_source(spec: ActiveSpec) -> SharedModel:
    model = read_model(spec.model)
    if spec.model_preset and model.preset != spec.model_preset:
        raise ModelError(
            f"this spec needs a source model made by the training preset `{spec.model_preset}`, "
            f"and the model {spec.model!r} is not one. Train it with `corefsweep train` (see its "
            "--help), and give it with --model"
        )
    architecture = model.settings.architecture
    mask = spec.train_mask or model.settings.encoder.mask
    if spec.rollback and architecture != "icoref":
        raise ModelError(f"rollback needs an ICoref model, and {spec.model!r} is C2F")
    if spec.rollback and mask == "full":
        logger.warning(
            "a model trained with full attention loses accuracy online, where it runs masked; "
            "the preset `joint`, or `train_mask: masked`, trains it masked"
        )
    return variant(model, architecture, mask)


def trial_settings(spec: ActiveSpec) -> TrialSettings:
    """What all of a spec's trials have in common."""
    return TrialSettings(
        spans=spec.spans,
        document_rule=spec.document_rule,
        fine_tuning=spec.fine_tuning,
        annotator_error=spec.annotator_error,
    )


def _trials(
    spec: ActiveSpec, target: Target, stage: Stage, seed: int, code: dict[str, UserCode | None]
) -> Iterator[TrialCell]:
    common = trial_settings(spec)
    params = target.params | {
        "split_hash": stage.split.value.fingerprint,
        "budget": str(spec.spans),
        "document_rule": spec.document_rule,
        "fine_tuning": spec.fine_tuning.method,
        "annotator_error": str(spec.annotator_error),
    }
    conditions = target.conditions | {"the trial settings": short_hash(common.model_dump())}
    grid = product(spec.setting(target.domain, "k"), spec.setting(target.domain, "m"), code.items())
    for k, m, (strategy, source) in grid:
        place = {"strategy": strategy, "k": str(k), "m": str(m or "all"), "seed": str(seed)}
        own = {f"the source of {strategy}": short_hash(source.fingerprint)} if source else {}
        settings = common.model_copy(update={"strategy": strategy, "k": k, "m": m, "seed": seed})
        description = Description(
            kind=TRIAL,
            name=f"{target.name} {strategy} k={k} m={place['m']} seed={seed}",
            params=params | place,
            conditions=conditions | own,
            tags=target.tags | {"settings": settings.model_dump_json()},
            expected_steps=1 + math.ceil(spec.spans / k),
        )
        yield TrialCell(description, stage, settings, source)


def _ceiling(target: Target, stage: Stage, training: TrainingSettings) -> CeilingCell:
    split_hash = stage.split.value.fingerprint
    description = Description(
        kind=CEILING,
        name=f"{target.name} ceiling split={split_hash[:6]}",
        params=target.params | {"split_hash": split_hash},
        conditions=target.conditions
        | {"the ceiling's training": short_hash(training.model_dump())},
        tags=target.tags | {"settings": training.model_dump_json()},
    )
    return CeilingCell(description, stage, training)
