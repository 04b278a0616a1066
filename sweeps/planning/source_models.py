"""The source models of an active-learning sweep, and what each is called on its axis."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from analysis.axes import MODEL, SOURCE
from coref.corpora import Split
from coref.errors import ModelError, SettingsError
from coref.models.cards import AUTO, CHOOSERS, DEFAULT_C2F
from coref.models.sources import choose_sources, shipped_for
from coref.models.store import NAMES, SavedModel, read_model
from coref.settings import EncoderSettings
from ray_jobs.cells.active import Stage
from ray_jobs.cells.source_models import SharedModel
from sweeps.planning.features import FeaturesSoFar
from sweeps.planning.model_variants import can_retrain, variant
from sweeps.planning.overlap import Overlap
from sweeps.planning.targets import Target, short_hash
from sweeps.results.plans import CHOICES, SIBLING, SIBLING_CHOICES, choices_hash
from sweeps.specs.active import ActiveSpec

logger = logging.getLogger(__name__)


def source_models(spec: ActiveSpec, paths: Sequence[str]) -> dict[str, SharedModel | None]:
    """Read the source models, by axis name. `default`, `default-c2f` and `auto` map to None.

    Which model those three stand for depends on the split.
    """
    models: dict[str, SharedModel | None] = {}
    paths_by_hash: dict[str, str] = {}
    for path in paths:
        if path in CHOOSERS and not spec.model_preset:
            _check_rollback(spec, path, "c2f" if path == DEFAULT_C2F else "icoref")
            models[path] = None
            continue
        if path == AUTO:
            raise SettingsError("`auto` takes the shipped models; leave `model_preset` out")
        source = _checked(spec, path)
        if (twin := paths_by_hash.setdefault(source.model.key, path)) != path:
            raise ModelError(f"{twin} and {path} are the same model; leave one out")
        models[model_name(path, paths)] = source
    return models


def staged(
    spec: ActiveSpec,
    domain: Target,
    name: str,
    source: SharedModel | None,
    split: Split,
    overlap: Overlap,
    features: FeaturesSoFar,
) -> tuple[Target, Stage]:
    """The `Target` and the `Stage` that all the cells of one source model and split share."""
    quick = spec.encoding == "quick"
    if source:
        target = overlap.checked(domain.on_axis(source, name), source, name, split)
        return target, features.kept(target, replace(target.stage(source, split), quick=quick))
    fitting = choose_sources(name, domain.entities, split.singletons, domain.language, [split])
    masked = (_with_mask(spec, model) for model in fitting.values())
    choices = {each.model.value.shipped.name: each for each in masked if each.model.value.shipped}
    permitted = {key: each.model.value for key, each in choices.items()}
    chosen = {MODEL.name: name} | ({} if name == AUTO else {SOURCE: next(iter(choices))})
    siblings = [
        key for key in choices if overlap.relation(domain, choices[key], split) == "sibling"
    ]
    first = next(iter(choices.values()))
    encoder = first.model.value.settings.encoder
    shipped = [read_model(key).fingerprint for key in shipped_for(domain.language)]
    choice = {f"the choice of a source for {domain.name}": short_hash(domain.entities, shipped)}
    target = replace(
        domain.under(choice),
        params=domain.params | {"model_hash": choices_hash(permitted)},
        chosen=chosen,
        tags={
            **domain.tags,
            **{"model": name, "encoder": encoder.name, "train_mask": encoder.mask},
            **{CHOICES: " ".join(choices), SIBLING_CHOICES: " ".join(siblings)},
            SIBLING: str(bool(siblings)).lower(),
        },
    )
    stage = replace(target.stage(first, split), choices=choices, quick=quick)
    return target, features.kept(target, stage)


def encoders_of(stages: Iterable[Stage]) -> list[EncoderSettings]:
    return [*dict.fromkeys(stage.source.model.value.settings.encoder for stage in stages)]


def model_name(path: str, paths: Sequence[str]) -> str:
    """A shipped model's name, or the shortest end of a file's path that is its own.

    >>> paths = ["default", "runs/a/model.bin", "runs/b/model.bin", "runs/best.bin"]
    >>> [model_name(path, paths) for path in paths]
    ['default', 'a/model.bin', 'b/model.bin', 'best.bin']
    """
    if path in CHOOSERS:
        return path
    if path in NAMES:
        return NAMES[path]
    parts = Path(path).absolute().parts
    taken = [Path(other).absolute().parts for other in paths if other != path]
    taken += [(name,) for name in (*NAMES, *CHOOSERS)]
    ends = (parts[-length:] for length in range(1, len(parts)))
    own = (end for end in ends if all(other[-len(end) :] != end for other in taken))
    return Path(*next(own, parts)).as_posix()


def _checked(spec: ActiveSpec, path: str) -> SharedModel:
    model = read_model(path)
    if spec.model_preset and model.preset != spec.model_preset:
        raise ModelError(
            f"this spec needs a source model made by the training preset `{spec.model_preset}`, "
            f"and the model {path!r} is not one. Train it with `corefsweep train` (see its "
            "--help), and give it with --model"
        )
    _check_rollback(spec, path, model.settings.architecture)
    mask = spec.train_mask or model.settings.encoder.mask
    if spec.rollback and mask == "full" and can_retrain(model):
        logger.warning(
            "%s was trained with full attention, and loses accuracy online, where it runs masked; "
            "`train_mask: masked` trains it masked",
            path,
        )
    return _with_mask(spec, model)


def _check_rollback(spec: ActiveSpec, path: str, architecture: str) -> None:
    if spec.rollback and architecture != "icoref":
        raise ModelError(f"rollback needs an ICoref model, and {path!r} is C2F")


def _with_mask(spec: ActiveSpec, model: SavedModel) -> SharedModel:
    mask = spec.train_mask or model.settings.encoder.mask
    return variant(model, model.settings.architecture, mask)
