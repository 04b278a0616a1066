"""The folder of an MLflow model. It holds no pickle, and needs no checkout of corefsweep."""

from __future__ import annotations

import base64
import hashlib
import re
from dataclasses import dataclass
from importlib.metadata import requires, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from zipfile import ZIP_DEFLATED, ZipFile

import coref
from coref.encoding.hub import encoder_files
from coref.models.store import SavedModel
from ray_jobs.cells.file_transfer import Files

if TYPE_CHECKING:
    from mlflow.models import Model, ModelSignature

EXAMPLE = ["Maria told her brother that she had sold the bike. He was sorry to lose it."]

SAVED_MODEL = "data/corefsweep/model.safetensors"
"""Where the folder has the model's file."""

_DISTRIBUTION = "corefsweep_serving"
_NOT_FOR_SERVING = {"cyclopts", "fastapi-offline", "optuna", "ray"}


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
    """Given the signature and the requirements, MLflow has no need to load the model."""
    from mlflow import pyfunc

    from coref import serving

    wheel = f"wheels/{_DISTRIBUTION}-{version('corefsweep')}-py3-none-any.whl"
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
            pip_requirements=[*_pinned_dependencies(), wheel],
            model_config={"device": "auto"},
        )
    _write_wheel(folder / wheel)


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
    """Without a local version, such as torch's `+cpu`, which only its maker's index has."""
    always = (line for line in requires("corefsweep") or () if ";" not in line)
    names = {re.split(r"[^\w.-]", line)[0] for line in always} - _NOT_FOR_SERVING
    return [f"{name}=={version(name).partition('+')[0]}" for name in sorted(names)]


def _write_wheel(path: Path) -> None:
    """The package `coref` as it is now, less the shipped models, for MLflow to install."""
    package, number = Path(coref.__file__).parent, version("corefsweep")
    info = f"{_DISTRIBUTION}-{number}.dist-info"
    files = {
        file.relative_to(package.parent).as_posix(): file.read_bytes()
        for file in sorted(package.rglob("*.*"))
        if file.is_file() and file.suffix not in (".nbc", ".nbi", ".pyc", ".safetensors")
    }
    files[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: {_DISTRIBUTION}\nVersion: {number}\n".encode()
    )
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = "".join(f"{name},{_hash(content)},{len(content)}\n" for name, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    path.parent.mkdir()
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def _hash(content: bytes) -> str:
    encoded = base64.urlsafe_b64encode(hashlib.sha256(content).digest())
    return f"sha256={encoded.decode().rstrip('=')}"
