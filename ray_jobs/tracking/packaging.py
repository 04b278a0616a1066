"""The folder of an MLflow model. It holds no pickle, and needs no checkout of corefsweep."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass
from importlib.metadata import requires, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from wheel.wheelfile import WheelFile

import coref
from coref.encoding.hub import encoder_files
from coref.models.store import SavedModel
from ray_jobs.cells.inputs import Files

if TYPE_CHECKING:
    from mlflow.models import Model, ModelSignature

EXAMPLE = ["Maria told her brother that she had sold the bike. He was sorry to lose it."]

SAVED_MODEL = "data/corefsweep/model.safetensors"
"""Where the folder has the model's file."""

_DISTRIBUTION = "corefsweep_serving"
_NOT_FOR_SERVING = {"cyclopts", "fastapi-offline", "optuna", "ray", "wheel"}
_WHEEL_HEADER = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


@dataclass(frozen=True)
class Servable:
    """A model, and what a request gets unless it asks otherwise."""

    saved: SavedModel
    language: str | None = None
    """None for that of each text."""
    singletons: bool = True
    encoder: Files | None = None
    """The files of an encoder that is a folder, if they have been read already."""


def write_folder(folder: Path, model: Servable, description: Model) -> None:
    """Write an MLflow model to `folder`, without loading the model."""
    from mlflow import pyfunc

    from coref import serving

    code = _code()
    code_hash = hashlib.sha256(b"".join(code.values())).hexdigest()[:12]
    # No index can hold a local version, so none can be taken for the model's own wheel.
    release = f"{version('corefsweep').partition('+')[0]}+code{code_hash}"
    # pip finds this folder from the file that names it, and a wheel's path only from where it runs.
    wheel = ["--find-links wheels", f"{_DISTRIBUTION}=={release}"]
    with TemporaryDirectory() as temporary:
        data = Path(temporary, "corefsweep")
        data.mkdir()
        (data / serving.MODEL_FILE).write_bytes(model.saved.content)
        for name, content in (model.encoder or _encoder_folder(model.saved)).items():
            (data / serving.ENCODER_FOLDER).mkdir(exist_ok=True)
            (data / serving.ENCODER_FOLDER / name).write_bytes(content)
        pyfunc.save_model(
            str(folder),
            loader_module=serving.__name__,
            data_path=str(data),
            mlflow_model=description,
            signature=_signature(model),
            input_example=EXAMPLE,
            pip_requirements=[*_pinned_dependencies(), *wheel],
            model_config={"device": "auto"},
        )
    _write_wheel(folder / "wheels", release, code)


def _encoder_folder(saved: SavedModel) -> Files:
    folder = Path(saved.settings.encoder.name)
    return (
        {path.name: path.read_bytes() for path in encoder_files(folder)} if folder.is_dir() else {}
    )


def _signature(model: Servable) -> ModelSignature:
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
    from mlflow.types.schema import Array, Object, Property

    from coref.serving import DETECTED

    fields = {"start": "long", "end": "long", "text": "string"}
    mention = Object([Property(*field) for field in fields.items()])
    params = [
        ParamSpec("language", "string", model.language or DETECTED),
        ParamSpec("singletons", "boolean", model.singletons),
    ]
    # A schema of inputs would refuse a list of texts, or drop all but a table's first column.
    outputs = Schema([ColSpec(Array(Array(mention)), "clusters")])
    return ModelSignature(None, outputs, ParamSchema(params))


def _pinned_dependencies() -> list[str]:
    """Pins for serving. A local version such as `+cpu` is dropped, since PyPI lacks it."""
    always = (line for line in requires("corefsweep") or () if ";" not in line)
    names = {re.split(r"[^\w.-]", line)[0] for line in always} - _NOT_FOR_SERVING
    return [f"{name}=={version(name).partition('+')[0]}" for name in sorted(names)]


def _code() -> dict[str, bytes]:
    """The files of `coref` as it is now, less the shipped models."""
    package = Path(coref.__file__).parent
    return {
        file.relative_to(package.parent).as_posix(): file.read_bytes()
        for file in sorted(package.rglob("*.*"))
        if file.is_file() and file.suffix not in (".nbc", ".nbi", ".pyc", ".safetensors")
    }


def _write_wheel(folder: Path, release: str, code: Files) -> None:
    """Pack the code for MLflow to install.

    MLflow's `code_paths` would put such a copy ahead of the installed package in any process that
    loads the model, and is refused where a model may not bring code.
    """
    metadata = f"Metadata-Version: 2.1\nName: {_DISTRIBUTION}\nVersion: {release}\n"
    folder.mkdir()
    with WheelFile(folder / f"{_DISTRIBUTION}-{release}-py3-none-any.whl", "w") as wheel:
        for name, content in code.items():
            wheel.writestr(name, content)
        wheel.writestr(f"{wheel.dist_info_path}/METADATA", metadata)
        wheel.writestr(f"{wheel.dist_info_path}/WHEEL", _WHEEL_HEADER)
