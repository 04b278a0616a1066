"""A project's files.

It keeps its own copy of the texts and of its source models, so that neither an edit nor an upgrade
can change what its labels mean.
"""

import json
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from pydantic import Field, PositiveInt

from coref.active.records import Record
from coref.annotation.storage import migrations
from coref.annotation.storage.events import ProjectError
from coref.annotation.storage.journal import Journal
from coref.document import Text
from coref.formats import RawText, read_text
from coref.models.cards import GUIDELINES
from coref.models.store import SavedModel, read_model
from coref.settings import TrialSettings
from coref.storage import atomic_path, digest, make_private_folder

FORMAT_VERSION = 3
MANIFEST, TEXTS, JOURNAL = "project.json", "texts.jsonl", "journal.jsonl"
NOTES, _GIVEN_NOTES = "notes.txt", "notes-as-given.txt"
REPLIES = "model-replies"


class ProjectSetup(Record):
    """All that a team decides, apart from the source model."""

    settings: TrialSettings
    singletons: bool = True
    """Whether the guidelines mark an entity that is mentioned once."""
    entities: Literal["all", "some", "people"] = "all"
    """Which entities the guidelines mark."""
    held_out: float = Field(0.2, ge=0, le=0.5)
    """The share of the budget that goes to measuring."""
    overlap: float = Field(0.1, ge=0, le=1)
    """The share of the tasks that a second annotator does too."""
    offered_hours: float | None = None
    """What the user asked advice for, if the advice was to spend less."""


class Manifest(ProjectSetup):
    """The contents of `project.json`."""

    format_version: PositiveInt = FORMAT_VERSION
    id: str
    source: str
    """Where the texts were read from."""
    texts: str
    """A hash of the project's copy of them."""
    format: str | None = None
    """What the texts were read as, if the user named it."""
    text_column: str | None = None
    """Which column of a table has them, if the user named it."""
    models: tuple[str, ...] = ()
    """The source models that the labels choose among, if there are several."""


def is_project(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def create(
    folder: Path,
    source: str,
    texts: Sequence[Text],
    models: Mapping[str, SavedModel],
    setup: ProjectSetup,
    format: str | None = None,
    text_column: str | None = None,
) -> None:
    """Write a new project. The manifest comes last, so a folder is a whole project or none."""
    check_new(folder, source)
    lines = "".join(json.dumps(asdict(text)) + "\n" for text in texts)
    _write(folder / TEXTS, lines.encode())
    _write(folder / JOURNAL, b"")
    manifest = Manifest(
        **dict(setup),
        id=uuid.uuid4().hex,
        source=source,
        texts=digest(lines),
        format=format,
        text_column=text_column,
        models=write_models(folder, models),
    )
    write_manifest(folder, manifest)


def open_journal(folder: Path, texts: Sequence[Text]) -> Journal:
    """The project's journal, once the folder has been brought to today's format."""
    if (manifest := read_manifest(folder)).format_version < FORMAT_VERSION:
        migrations.convert_marks(folder / JOURNAL, texts)
        with suppress(ProjectError):  # A folder that cannot be written can still be read.
            write_manifest(folder, manifest)
    return Journal(folder / JOURNAL)


def write_models(folder: Path, models: Mapping[str, SavedModel]) -> tuple[str, ...]:
    """Store the source models, and return the manifest's `models`."""
    for position, model in enumerate(models.values()):
        _write(folder / _model_file(position), model.content)
    return tuple(models) if len(models) > 1 else ()


def read_models(folder: Path, manifest: Manifest) -> dict[str, SavedModel]:
    """The source models by name. The name of a single one is empty."""
    names = enumerate(manifest.models or [""])
    return {name: read_model(folder / _model_file(position)) for position, name in names}


def _model_file(position: int) -> str:
    return f"source-{position + 1}.safetensors" if position else "source.safetensors"


def read_notes(folder: Path) -> str:
    """The team's own rules for its annotators, or an empty string."""
    return read_text(folder / NOTES, error=ProjectError) if (folder / NOTES).exists() else ""


def edit_notes(folder: Path, before: str, after: str) -> None:
    """Store an edit of the notes, and keep any other that was made since they were `before`."""
    try:
        with FileLock(folder / "notes.lock"):
            _write(
                folder / NOTES, _merged(before, after, read_notes(folder)).encode(errors="replace")
            )
    except OSError as error:
        raise ProjectError(f"cannot write {folder / NOTES}: {error.strerror}") from error


def give_notes(folder: Path, notes: str) -> None:
    """Take the notes of a file, as an edit of those that were last taken from one."""
    path = folder / _GIVEN_NOTES
    edit_notes(folder, read_text(path, error=ProjectError) if path.exists() else "", notes)
    _write(path, notes.encode(errors="replace"))


def _merged(before: str, one: str, other: str) -> str:
    r"""Two edits of a text as one. A line that both changed stands in both its forms.

    >>> _merged("a\nb\nc", "a\nB\nc\nd", "a\nbb")
    'a\nB\nd\nbb'
    """
    if other == before or one == before:
        return one if other == before else other
    old, ones, others = (text.splitlines() for text in (before, one, other))
    kept = [line for line in ones if line in others or line not in old]
    return "\n".join([*kept, *(line for line in others if line not in (*old, *ones))])


def check_new(folder: Path, source: str) -> None:
    """Raise `ProjectError` unless a project of the texts at `source` may start in the folder."""
    if folder.resolve().is_relative_to(Path(source).resolve()):
        raise ProjectError(
            f"the project cannot lie among its texts in {source}; choose another folder"
        )
    # What a start that was cut short leaves behind may be written over.
    spare = {TEXTS, JOURNAL, *map(_model_file, range(len(GUIDELINES)))}
    others = [path for path in folder.glob("[!.]*") if path.name not in spare]
    has_events = (folder / JOURNAL).exists() and (folder / JOURNAL).stat().st_size
    if folder.is_file() or others or has_events:
        raise ProjectError(f"{folder} is neither a project nor an empty folder; choose another")


def write_manifest(folder: Path, manifest: Manifest) -> None:
    manifest = manifest.model_copy(update={"format_version": FORMAT_VERSION})
    _write(folder / MANIFEST, manifest.model_dump_json(indent=2).encode())


def read_manifest(folder: Path) -> Manifest:
    """Read `project.json`. Raises `ProjectError` if it is missing, damaged or too new."""
    if not is_project(folder):
        raise ProjectError(f"{folder} is not a project; start one with `corefsweep annotate`")
    try:
        content = json.loads((folder / MANIFEST).read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise ProjectError(f"{folder} was made by a newer corefsweep; upgrade to open it")
        if content["format_version"] < FORMAT_VERSION:
            content = migrations.completed_manifest(content)
        return Manifest.model_validate(content)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise ProjectError(f"{folder / MANIFEST} is damaged; restore it") from error


def read_texts(folder: Path, manifest: Manifest) -> list[Text]:
    """The project's copy of the texts. Raises `ProjectError` if it is not as it was written."""
    try:
        lines = (folder / TEXTS).read_text(encoding="utf-8")
    except (OSError, UnicodeError):
        lines = ""
    if digest(lines) != manifest.texts:
        raise ProjectError(f"{folder / TEXTS} is missing or was changed; restore it")
    return [stored_text(json.loads(line)) for line in lines.splitlines()]


def stored_text(record: dict[str, Any]) -> Text:
    """A text from its JSON, with its characters if it was raw."""
    if "source" in record:
        record = record | {"characters": tuple(map(tuple, record["characters"]))}
        return RawText(**record)
    return Text(**record)


def _write(path: Path, content: bytes) -> None:
    try:
        make_private_folder(path.parent)
        with atomic_path(path) as temporary:
            temporary.write_bytes(content)
    except OSError as error:
        raise ProjectError(f"cannot write {path}: {error.strerror}") from error
