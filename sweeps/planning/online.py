"""Makes the cells of an online sweep from its spec."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from analysis.names import listed
from coref.corpora import Split
from coref.errors import SettingsError
from coref.models.cards import AUTO, DEFAULT, DEFAULT_C2F
from coref.models.sources import choose_sources
from coref.models.store import SavedModel
from coref.settings import Architecture, Mask, OnlineSettings
from ray_jobs.cells.active import Stage
from ray_jobs.cells.online import MODEL, ModelCell
from ray_jobs.cells.protocol import Cell
from ray_jobs.cells.source_models import SharedModel
from ray_jobs.cells.trained_models import TrainedModel
from ray_jobs.tracking.reader import sweep_to_resume
from sweeps.planning.model_variants import can_retrain, continued, variant
from sweeps.planning.online_cells import Timing, accuracy_cell, latency_cell
from sweeps.planning.overlap import Overlap
from sweeps.planning.sweep import PlannedSweep
from sweeps.planning.targets import (
    Target,
    check_cell_count,
    checked_split,
    load_targets,
    short_hash,
)
from sweeps.specs.online import OnlineSpec

logger = logging.getLogger(__name__)

_PREFIXES = "the scored prefixes"


@dataclass(frozen=True)
class _Variants:
    """The models for one architecture and training mask."""

    path: str
    """The model's name or path as given. A shipped source's variants all have the source's name."""
    source: SharedModel
    timed: SharedModel
    """The model whose latency is measured, which is the same for every training mask."""
    timed_path: str


def plan_online(spec: OnlineSpec) -> PlannedSweep:
    """Check the spec and list its cells, those that train a model first. Latency cells run last."""
    _check(spec)
    targets = load_targets(spec)
    name = spec.name or f"online-{'+'.join(target.name for target in targets)}"[:200]
    sweep_to_resume(name)  # Refuses a sweep of another method.
    stops_early = bool(spec.training and spec.training.patience)
    overlap, timing, warned = Overlap(), Timing(spec), set[str]()
    cells: dict[str, Cell] = {}
    encoders = set()
    for target in targets:
        splits = {seed: checked_split(spec, target, seed, stops_early) for seed in spec.seeds}
        choices, warnings = _choices(spec, target, list(splits.values()))
        for warning in warnings:
            if warning not in warned:
                logger.warning(warning)
        warned.update(warnings)
        encoders |= {choice.source.model.value.settings.encoder for choice in choices.values()}
        own = _cells(spec, target, splits, choices, overlap, timing)
        cells |= {cell.description.identity: cell for cell in own}
    ordered = sorted(cells.values(), key=lambda cell: cell.description.kind != MODEL)
    return PlannedSweep(name, spec, ordered, list(encoders))


def _check(spec: OnlineSpec) -> None:
    check_cell_count(len(spec.domains) * len(spec.seeds) * len(spec.contenders()))
    if AUTO in spec.model:
        raise SettingsError(
            "`auto` chooses a model by a trial's labels; use `corefsweep al --rollback`"
        )
    for domain in spec.domains:
        if keys := domain.model_fields_set & {"k", "m"}:
            raise SettingsError(
                f"`{min(keys)}` of {domain.corpus} is for active learning; leave it out, or use "
                "`corefsweep al --rollback`"
            )
    if "icoref" not in spec.systems and any(spec.rollback):
        logger.warning("only the system icoref rolls back, and it is not in this sweep")


def _choices(
    spec: OnlineSpec, target: Target, splits: Sequence[Split]
) -> tuple[dict[tuple[Architecture, Mask], _Variants], list[str]]:
    """The domain's model for each architecture and training mask, and what to warn of."""
    wanted = dict.fromkeys(contender[:2] for contender in spec.contenders())

    def named(model: str) -> dict[str, SavedModel]:
        return choose_sources(model, target.entities, splits[0].singletons, target.language, splits)

    given = {path: model for name in spec.model for path, model in named(name).items()}
    models, warnings = {}, []
    for architecture in dict.fromkeys(architecture for architecture, _ in wanted):
        if not (candidates := _candidates(given, architecture)):
            candidates = named(DEFAULT_C2F if architecture == "c2f" else DEFAULT)
            warnings.append(
                f"{architecture} cannot be run from {listed(given)}, so {listed(candidates)} "
                "stands in, and a gap in F1 is not that of the systems alone. For like with like, "
                "give --model a shipped model, or one of each architecture"
            )
        models[architecture] = candidates
    return {(a, mask): _choose(spec, models[a], a, mask) for a, mask in wanted}, warnings


def _candidates(
    given: Mapping[str, SavedModel], architecture: Architecture
) -> dict[str, SavedModel]:
    """The given models of this architecture, or else the first that has a variant of it."""
    own = {p: model for p, model in given.items() if model.settings.architecture == architecture}
    convertible = [(p, model) for p, model in given.items() if model.shipped or can_retrain(model)]
    return own or dict(convertible[:1])


def _choose(
    spec: OnlineSpec, models: Mapping[str, SavedModel], architecture: Architecture, mask: Mask
) -> _Variants:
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
    names = [each.shipped.source if each.shipped else p for p, each in models.items()]
    name = names[list(models).index(path)]
    return _Variants(name, variant(model, architecture, source_mask), timed, names[0])


def _cells(
    spec: OnlineSpec,
    target: Target,
    splits: Mapping[int, Split],
    choices: Mapping[tuple[Architecture, Mask], _Variants],
    overlap: Overlap,
    timing: Timing,
) -> Iterator[Cell]:
    training, contenders = spec.training, spec.contenders()
    scoring = {"the continued training": short_hash(training and training.model_dump())}
    for seed, split in splits.items():
        for (architecture, mask), choice in choices.items():
            source = choice.source
            role = f"the source {architecture} of {target.name} with the mask {mask}"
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
                    scored, settings = _sampled(spec, own, contender.settings)
                    yield accuracy_cell(scored, stage, settings, seed, parent)
    for architecture, mask, settings in contenders:
        choice = choices[architecture, mask]
        role = f"the timed {architecture} of {target.name}"
        own = target.of_model(choice.timed, choice.timed_path, role)
        yield latency_cell(timing, own, choice.timed, settings)


def _sampled(
    spec: OnlineSpec, target: Target, settings: OnlineSettings
) -> tuple[Target, OnlineSettings]:
    """Add `scored_prefixes` to the target and the settings, for naive C2F with the full mask.

    Every other system scores every prefix.
    """
    if (settings.system, settings.mask) != ("naive-c2f", "full"):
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
