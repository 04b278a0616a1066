"""The source models of an active-learning sweep, and what each is called on its axis."""

import logging
from collections.abc import Sequence
from pathlib import Path

from coref.errors import ModelError
from coref.models.store import SHIPPED, read_model
from ray_jobs.cells.source_models import SharedModel
from sweeps.planning.model_variants import variant
from sweeps.specs.active import ActiveSpec

logger = logging.getLogger(__name__)


def source_models(spec: ActiveSpec, paths: Sequence[str]) -> dict[str, SharedModel]:
    """By name."""
    models: dict[str, SharedModel] = {}
    paths_by_hash: dict[str, str] = {}
    for path in paths:
        source = _checked(spec, path)
        if (twin := paths_by_hash.setdefault(source.model.key, path)) != path:
            raise ModelError(f"{twin} and {path} are the same model; leave one out")
        models[model_name(path, paths)] = source
    return models


def model_name(path: str, paths: Sequence[str]) -> str:
    """A shipped model's name, or the shortest end of a file's path that is its own.

    >>> paths = ["default", "runs/a/model.bin", "runs/b/model.bin", "runs/best.bin"]
    >>> [model_name(path, paths) for path in paths]
    ['default', 'a/model.bin', 'b/model.bin', 'best.bin']
    """
    if path in SHIPPED:
        return path
    parts = Path(path).absolute().parts
    taken = [Path(other).absolute().parts for other in paths if other != path]
    taken += [(name,) for name in SHIPPED]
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
