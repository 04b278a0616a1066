"""Keeps what it takes to repeat a launch, all but the corpus, with the sweep's summary run."""

from __future__ import annotations

import hashlib
import json
import platform
import sys
from collections.abc import Mapping
from functools import cached_property
from importlib.metadata import distributions
from pathlib import Path, PurePosixPath

import yaml

from coref.models.store import read_model
from coref.storage import atomic_path
from ray_jobs.cells.inputs import Files
from ray_jobs.tracking.recorder import Recorder
from sweeps.planning.source_models import model_name
from sweeps.planning.sweep import PlannedSweep
from sweeps.results.cell_inputs import SPEC_FILE
from sweeps.specs.base import is_built_in

VERSIONS_FILE = "requirements.txt"
LIST_FILE = "launch.json"
"""Lists the hash of each of a launch's other files."""
EARLIER_FOLDER = "earlier"


class LaunchFiles:
    """A launch's spec, modules, models and versions. They are read once, as they may change."""

    def __init__(self, planned: PlannedSweep, folder: Path) -> None:
        self._planned, self._folder = planned, folder

    def keep(self, recorder: Recorder) -> None:
        """Attach what has changed to the summary run, and copy all but the models to the folder."""
        texts, models = self._files
        for name, content in texts.items():
            with atomic_path(self._folder / name) as path:
                path.write_bytes(content)
        files, stored = {**models, **texts}, _stored_hashes(recorder)
        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        if hashes == stored:
            return
        cells = {cell.description.identity for cell in self._planned.cells}
        if stored and any(run.identity not in cells for run in recorder.sweep.runs):
            _keep_as_earlier(recorder, stored)
        recorder.attach({name: files[name] for name in files if hashes[name] != stored.get(name)})
        listing = {"format_version": 1, "command": self._planned.spec.kind, "files": hashes}
        recorder.attach({LIST_FILE: json.dumps(listing, indent=1).encode()})

    @cached_property
    def _files(self) -> tuple[Files, Files]:
        return _texts(self._planned), _own_models(self._planned)


def spec_text(planned: PlannedSweep) -> str:
    """The sweep's spec as YAML, with every key written out."""
    keys = planned.spec.as_file() | {"name": planned.name}
    note = f"# To repeat: corefsweep {planned.spec.kind} {SPEC_FILE}\n"
    return note + yaml.safe_dump(keys, sort_keys=False)


def _texts(planned: PlannedSweep) -> Files:
    """The spec, the versions, and the user's modules that are not in an installed package."""
    code = {name: text for own in planned.code if own.root for name, text in own.files.items()}
    return {**code, SPEC_FILE: spec_text(planned).encode(), VERSIONS_FILE: _versions().encode()}


def _versions() -> str:
    """A pin for each installed package, taking the first copy on the path.

    A local version, such as torch's `+cpu`, becomes a comment, since PyPI has no such builds.
    """
    found: dict[str, str] = {}
    for metadata in (distribution.metadata for distribution in distributions()):
        if "Name" in metadata:
            found.setdefault(metadata["Name"].lower().replace("_", "-"), metadata["Version"])
    machine = f"# Python {platform.python_version()} on {sys.platform}, {platform.machine()}\n"
    pins = (f"{name}=={version.replace('+', '  # +')}\n" for name, version in sorted(found.items()))
    return machine + "".join(pins)


def _own_models(planned: PlannedSweep) -> Files:
    """The user's source models, each under the end of its path, by which a spec finds it."""
    paths = planned.spec.model_paths() if planned.spec.log_models else []
    return {
        _inside(model_name(path, paths)): read_model(path).content
        for path in paths
        if not is_built_in(path)
    }


def _inside(name: str) -> str:
    return "/".join(part for part in PurePosixPath(name).parts if part not in ("/", ".."))


def _stored_hashes(recorder: Recorder) -> Mapping[str, str]:
    is_listed = LIST_FILE in recorder.attached_names()
    return json.loads(recorder.attached(LIST_FILE))["files"] if is_listed else {}


def _keep_as_earlier(recorder: Recorder, stored: Mapping[str, str]) -> None:
    """Copy the last launch's files aside, since it made cells that this launch would not."""
    place = f"{EARLIER_FOLDER}/{1 + len(recorder.attached_names(EARLIER_FOLDER))}"
    names = (name for name in stored if name == _inside(name))
    recorder.attach({f"{place}/{name}": recorder.attached(name) for name in names})
