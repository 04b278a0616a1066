"""The source models of an active-learning sweep, and what each is called on its axis."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from analysis.axes import MODEL
from coref.corpora import CATALOGUE, Split
from coref.errors import ModelError, SettingsError
from coref.models.sources import auto_sources, shipped_for
from coref.models.store import SHIPPED, read_model
from coref.settings import EncoderSettings
from ray_jobs.cells.active import Stage
from ray_jobs.cells.source_models import SharedModel
from sweeps.planning.model_variants import variant
from sweeps.planning.overlap import Overlap
from sweeps.planning.targets import Target, short_hash
from sweeps.results.plans import CHOICES, SIBLING, SIBLING_CHOICES, choices_hash
from sweeps.specs.active import ActiveSpec
from sweeps.specs.base import CHOOSERS, DECLARED

logger = logging.getLogger(__name__)


def source_models(spec: ActiveSpec, paths: Sequence[str]) -> dict[str, SharedModel | None]:
    """By name. `auto` and `declared` have None, since their models depend on the split."""
    models: dict[str, SharedModel | None] = {}
    paths_by_hash: dict[str, str] = {}
    for path in paths:
        if path in CHOOSERS:
            if key := "train_mask" * bool(spec.train_mask) or "model_preset" * bool(
                spec.model_preset
            ):
                raise SettingsError(
                    f"`{path}` takes the shipped models as they are; leave `{key}` out"
                )
            models[path] = None
            continue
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
) -> tuple[Target, Stage]:
    """What the cells of one source model and split have in common."""
    quick = spec.encoding == "quick"
    if source:
        target = overlap.checked(domain.on_axis(source, name), source, name, split)
        return target, replace(target.stage(source, split), quick=quick)
    corpus = domain.corpus
    entities = spec.setting(domain.domain, "entities")
    if entities is None and not corpus.private:
        entry = CATALOGUE[corpus.name]
        entities = "people" if entry.single_people else entry.entities
    permitted = auto_sources(
        "private" if corpus.private else corpus.name, split, entities, domain.language
    )
    if name == DECLARED:
        permitted = dict(islice(permitted.items(), 1))
    choices = {key: SharedModel.of(model) for key, model in permitted.items()}
    siblings = [
        key for key in choices if overlap.relation(domain, choices[key], split) == "sibling"
    ]
    first = next(iter(choices.values()))
    encoder = first.model.value.settings.encoder
    shipped = [read_model(key).fingerprint for key in shipped_for(domain.language)]
    target = replace(
        domain.under({f"what auto chooses from in {domain.name}": short_hash(entities, shipped)}),
        params=domain.params | {"model_hash": choices_hash(permitted)},
        chosen={MODEL.name: name},
        tags={
            **domain.tags,
            **{"model": name, "encoder": encoder.name, "train_mask": encoder.mask},
            **{CHOICES: " ".join(choices), SIBLING_CHOICES: " ".join(siblings)},
            SIBLING: str(bool(siblings)).lower(),
        },
    )
    return target, replace(target.stage(first, split), choices=choices, quick=quick)


def encoders_of(stages: Iterable[Stage]) -> list[EncoderSettings]:
    return [*dict.fromkeys(stage.source.model.value.settings.encoder for stage in stages)]


def model_name(path: str, paths: Sequence[str]) -> str:
    """A shipped model's name, or the shortest end of a file's path that is its own.

    >>> paths = ["default", "runs/a/model.bin", "runs/b/model.bin", "runs/best.bin"]
    >>> [model_name(path, paths) for path in paths]
    ['default', 'a/model.bin', 'b/model.bin', 'best.bin']
    """
    if path in (*SHIPPED, *CHOOSERS):
        return path
    parts = Path(path).absolute().parts
    taken = [Path(other).absolute().parts for other in paths if other != path]
    taken += [(name,) for name in (*SHIPPED, *CHOOSERS)]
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
    architecture = model.settings.architecture
    mask = spec.train_mask or model.settings.encoder.mask
    if spec.rollback and architecture != "icoref":
        raise ModelError(f"rollback needs an ICoref model, and {path!r} is C2F")
    if spec.rollback and mask == "full":
        logger.warning(
            "%s was trained with full attention, and loses accuracy online, where it runs masked; "
            "the preset `joint`, or `train_mask: masked`, trains it masked",
            path,
        )
    return variant(model, architecture, mask)
