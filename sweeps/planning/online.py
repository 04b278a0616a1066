"""From an online spec to its cells."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from coref.errors import SettingsError
from coref.models.store import SavedModel, read_model
from coref.settings import Architecture, Mask, OnlineSettings
from ray_jobs.cells.active import Stage
from ray_jobs.cells.online import MODEL, ONLINE, ModelCell
from ray_jobs.cells.protocol import Cell
from ray_jobs.cells.source_models import SharedModel
from ray_jobs.cells.trained_models import TrainedModel
from ray_jobs.tracking.reader import StoredSweep, find_sweep
from sweeps.planning.defaults import with_first_defaults
from sweeps.planning.model_variants import can_retrain, continued, variant
from sweeps.planning.online_cells import accuracy_cell, latency_cell
from sweeps.planning.overlap import Overlap
from sweeps.planning.sweep import PlannedSweep
from sweeps.planning.targets import (
    Target,
    check_cell_count,
    checked_split,
    load_targets,
    short_hash,
)
from sweeps.planning.timing import Timing
from sweeps.specs.base import AUTO, DECLARED
from sweeps.specs.online import Contender, OnlineSpec

logger = logging.getLogger(__name__)

_SHIPPED: dict[Architecture, str] = {"icoref": "default", "c2f": "default-c2f"}
_PREFIXES = "the scored prefixes"


@dataclass(frozen=True)
class _Choice:
    path: str
    source: SharedModel
    timed: SharedModel
    """The same for every training mask of an architecture."""
    timed_path: str


def plan_online(spec: OnlineSpec) -> PlannedSweep:
    """Models to train start first. Latency cells run last, whatever their place here."""
    _check(spec)
    targets = load_targets(spec)
    name = spec.name or f"online-{'+'.join(target.name for target in targets)}"[:200]
    stored = find_sweep(name) or StoredSweep(name)
    spec, defaults = with_first_defaults(spec, stored)
    contenders = spec.contenders()
    given = {path: read_model(path) for path in spec.model}
    models = {a: _candidates(given, a) for a in dict.fromkeys(c.architecture for c in contenders)}
    choices = {
        (architecture, mask): _choose(spec, models[architecture], architecture, mask)
        for architecture, mask in dict.fromkeys(contender[:2] for contender in contenders)
    }
    overlap, timing = Overlap(stored), Timing(spec, stored)
    cells = {
        cell.description.identity: cell
        for target in targets
        for cell in _cells(spec, target, contenders, choices, overlap, timing)
    }
    encoders = {choice.source.model.value.settings.encoder for choice in choices.values()}
    ordered = sorted(cells.values(), key=lambda cell: cell.description.kind != MODEL)
    return PlannedSweep(name, spec, ordered, list(encoders), defaults)


def _check(spec: OnlineSpec) -> None:
    check_cell_count(len(spec.domains) * len(spec.seeds) * len(spec.contenders()))
    if AUTO in spec.model:
        raise SettingsError(
            "`auto` chooses a model by a trial's labels; use `corefsweep al --rollback`"
        )
    if DECLARED in spec.model:
        raise SettingsError("`declared` is for `corefsweep al`; name a model for an online sweep")
    for domain in spec.domains:
        if keys := domain.model_fields_set & {"k", "m", "entities"}:
            raise SettingsError(
                f"`{min(keys)}` of {domain.corpus} is for active learning; leave it out, or use "
                "`corefsweep al --rollback`"
            )
    if "icoref" not in spec.systems and any(spec.rollback):
        logger.warning("only the system icoref rolls back, and it is not in this sweep")


def _candidates(
    given: Mapping[str, SavedModel], architecture: Architecture
) -> dict[str, SavedModel]:
    """The given models of this architecture, or else one to retrain as it, or the shipped one."""
    if own := {
        p: model for p, model in given.items() if model.settings.architecture == architecture
    }:
        return own
    path, first = next(iter(given.items()))
    if not first.shipped and can_retrain(first):
        return {path: first}
    shipped = _SHIPPED[architecture]
    if not first.shipped:
        logger.warning(
            "no %s model was given, so the shipped %s stands in; add yours to --model",
            *(architecture, shipped),
        )
    return {shipped: read_model(shipped)}


def _choose(
    spec: OnlineSpec, models: Mapping[str, SavedModel], architecture: Architecture, mask: Mask
) -> _Choice:
    exact = [path for path, model in models.items() if model.settings.encoder.mask == mask]
    if len(exact) > 1:
        raise SettingsError(
            f"{exact[0]} and {exact[1]} are both {architecture} trained with the mask `{mask}`; "
            "to compare them, give each a sweep with a --name of its own"
        )
    path = next(iter(exact or models))
    model, first = models[path], next(iter(models.values()))
    # A model that cannot be trained again meets the mask in its continued training.
    source_mask = model.settings.encoder.mask if spec.training and not can_retrain(model) else mask
    timed = variant(first, architecture, first.settings.encoder.mask)
    return _Choice(path, variant(model, architecture, source_mask), timed, next(iter(models)))


def _cells(
    spec: OnlineSpec,
    target: Target,
    contenders: Sequence[Contender],
    choices: Mapping[tuple[Architecture, Mask], _Choice],
    overlap: Overlap,
    timing: Timing,
) -> Iterator[Cell]:
    training = spec.training
    scoring = {"the continued training": short_hash(training and training.model_dump())}
    for seed in spec.seeds:
        split = checked_split(spec, target, seed, bool(training and training.patience))
        for (architecture, mask), choice in choices.items():
            source, role = choice.source, f"the source {architecture} with the mask {mask}"
            own = target.under(scoring).of_model(source, choice.path, role)
            own = overlap.checked(own, source, choice.path, split)
            if training:
                source = continued(source, mask, target, split, training, seed)
            stage, parent = target.stage(source, split), None
            if isinstance(source, TrainedModel):
                yield (trained := _model_cell(own, stage, seed))
                parent = trained.description.identity
            for contender in contenders:
                if contender[:2] == (architecture, mask):
                    scored, settings = _sampled(spec, timing.stored, own, contender.settings)
                    yield accuracy_cell(scored, stage, settings, seed, parent)
    for architecture, mask, settings in contenders:
        choice = choices[architecture, mask]
        own = target.of_model(choice.timed, choice.timed_path, f"the timed {architecture}")
        yield latency_cell(timing, own, choice.timed, settings)


def _sampled(
    spec: OnlineSpec, stored: StoredSweep, target: Target, settings: OnlineSettings
) -> tuple[Target, OnlineSettings]:
    """With `scored_prefixes`, unless the sweep began before that key, and so scores them all."""
    if (settings.system, settings.mask) != ("naive-c2f", "full") or any(
        (run.kind, run.params.get("system"), run.params.get("inference_mask"))
        == (ONLINE, settings.system, settings.mask)
        and _PREFIXES not in run.conditions
        for run in stored.every_run.values()
    ):
        return target, settings
    sampled = settings.model_copy(update={"scored_prefixes": spec.scored_prefixes})
    return target.under({_PREFIXES: str(spec.scored_prefixes or "all")}), sampled


def _model_cell(target: Target, stage: Stage, seed: int) -> ModelCell:
    settings = stage.source.model.value.settings
    architecture, mask = settings.architecture, settings.encoder.mask
    description = target.describe(
        MODEL,
        f"model {architecture} {mask} seed={seed}",
        params={"architecture": architecture, "train_mask": mask, "seed": str(seed)},
        tags={"file": f"cache/models/{stage.source.model.value.fingerprint}.safetensors"},
    )
    return ModelCell(description, stage)
