"""A project's files. It keeps its own copy of the texts, so no later edit can shift a label."""

import json
import logging
import uuid
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from coref.active.records import Record
from coref.annotation.events import ProjectError
from coref.corpora.loading import read_corpus
from coref.corpora.unlabelled import text_of
from coref.document import Text
from coref.errors import CorpusError
from coref.formats import InputFile, RawText, ReadOptions, Repairs, list_files, read_text
from coref.models.cards import GUIDELINES
from coref.models.store import SavedModel, read_model
from coref.settings import TrialSettings
from coref.storage import atomic_path, digest, make_private_folder

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
MANIFEST, TEXTS, SOURCE_MODEL, JOURNAL = (
    "project.json",
    "texts.jsonl",
    "source.safetensors",
    "journal.jsonl",
)
NOTES = "notes.txt"


class Plan(Record):
    """All that a team decides, apart from the source model."""

    settings: TrialSettings
    singletons: bool = True
    """Whether the guidelines mark an entity that is mentioned once."""
    entities: Literal["all", "some", "people"] | None = None
    """Which entities they mark. A project of format 1 does not say."""
    held_out: float = Field(0.0, ge=0, le=0.5)
    """The share of the budget that goes to measuring."""
    overlap: float = Field(0.0, ge=0, le=1)
    """The share of the tasks that a second annotator does too."""
    offered_hours: float | None = None
    """What the user asked advice for, if the advice was to spend less."""


class Manifest(Plan):
    format_version: Literal[1, 2] = 2
    id: str = ""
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
    plan: Plan,
    format: str | None = None,
    text_column: str | None = None,
) -> None:
    """The manifest is written last, so a folder is either a whole project or none."""
    check_new(folder, source)
    lines = "".join(json.dumps(asdict(text)) + "\n" for text in texts)
    _write(folder / TEXTS, lines.encode())
    _write(folder / JOURNAL, b"")
    about = {"id": uuid.uuid4().hex, "source": source, "texts": digest(lines), "format": format}
    about |= {"text_column": text_column}
    names = write_models(folder, models)
    write_manifest(folder, Manifest.model_validate(dict(plan) | about | {"models": names}))


def write_models(folder: Path, models: Mapping[str, SavedModel]) -> tuple[str, ...]:
    """Returns what the manifest is to say of them."""
    for position, model in enumerate(models.values()):
        _write(folder / _model_file(position), model.content)
    return tuple(models) if len(models) > 1 else ()


def read_models(folder: Path, manifest: Manifest) -> dict[str, SavedModel]:
    """A single one has no name."""
    names = enumerate(manifest.models or [""])
    return {name: read_model(folder / _model_file(position)) for position, name in names}


def _model_file(position: int) -> str:
    return f"source-{position + 1}.safetensors" if position else SOURCE_MODEL


def read_notes(folder: Path) -> str:
    """What the team tells its annotators."""
    return read_text(folder / NOTES, error=ProjectError) if (folder / NOTES).exists() else ""


def write_notes(folder: Path, notes: str) -> None:
    _write(folder / NOTES, notes.encode(errors="replace"))


def check_new(folder: Path, source: str) -> None:
    if folder.resolve().is_relative_to(Path(source).resolve()):
        raise ProjectError(
            f"the project cannot lie among its texts in {source}; choose another folder"
        )
    # What a start that was cut short leaves behind may be written over.
    spare = {TEXTS, JOURNAL, *map(_model_file, range(len(GUIDELINES)))}
    others = [path for path in folder.glob("[!.]*") if path.name not in spare]
    if (
        folder.is_file()
        or others
        or ((folder / JOURNAL).exists() and (folder / JOURNAL).stat().st_size)
    ):
        raise ProjectError(f"{folder} is neither a project nor an empty folder; choose another")


def write_manifest(folder: Path, manifest: Manifest) -> None:
    manifest = manifest.model_copy(update={"format_version": FORMAT_VERSION})
    _write(folder / MANIFEST, manifest.model_dump_json(indent=2).encode())


def read_manifest(folder: Path) -> Manifest:
    if not is_project(folder):
        raise ProjectError(f"{folder} is not a project; start one with `corefsweep annotate`")
    try:
        content = json.loads((folder / MANIFEST).read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise ProjectError(f"{folder} was made by a newer corefsweep; upgrade to open it")
        return Manifest.model_validate(content)
    except (OSError, KeyError, TypeError, ValueError, ValidationError) as error:
        raise ProjectError(f"{folder / MANIFEST} is damaged; restore it") from error


def read_texts(folder: Path, manifest: Manifest) -> list[Text]:
    try:
        lines = (folder / TEXTS).read_text(encoding="utf-8")
    except (OSError, UnicodeError):
        lines = ""
    if digest(lines) != manifest.texts:
        raise ProjectError(f"{folder / TEXTS} is missing or was changed; restore it")
    return [stored_text(json.loads(line)) for line in lines.splitlines()]


def stored_text(record: dict[str, Any]) -> Text:
    if "source" in record:
        record = record | {"characters": tuple(map(tuple, record["characters"]))}
        return RawText(**record)
    return Text(**record)


def changed_sources(
    source: str,
    texts: Sequence[Text],
    labelled: Collection[int],
    format: str | None = None,
    text_column: str | None = None,
) -> list[str]:
    """The labelled documents that differ from their files now. Other differences get a warning."""
    now = _contents_now(
        source, texts, ReadOptions(format=format, role="text", text_column=text_column)
    )
    changed = [n for n, text in enumerate(texts) if now.get(text.id) != _content(text)]
    others = sorted({*now} - {t.id for t in texts}) + [
        texts[n].id for n in changed if n not in labelled
    ]
    if others:
        logger.warning(
            "%d unlabelled documents were added, changed or removed, such as %s; the project "
            "keeps the texts that it started with",
            *(len(others), others[0]),
        )
    return [texts[number].id for number in changed if number in labelled]


def _contents_now(source: str, texts: Sequence[Text], options: ReadOptions) -> dict[str, str]:
    """By id. What cannot be read is left out, and so counts as changed.

    Raw text is compared by its characters, so a new tokeniser changes nothing.
    """

    def unchanged(contents: dict[str, str]) -> int:
        return sum(contents.get(text.id) == _content(text) for text in texts)

    raw = {text.id for text in texts if isinstance(text, RawText)}
    by_file = _files_now(Path(source), texts[0].id) if raw else {}
    if unchanged(by_file) == len(texts):
        return by_file
    by_document = {}
    with suppress(CorpusError):
        for document in read_corpus(source, options).documents:
            by_document[document.id] = _content(
                text_of(document) if document.id in raw else document
            )
    return max(by_file, by_document, key=unchanged) if raw else by_document


def _files_now(root: Path, single_id: str) -> dict[str, str]:
    contents = {}
    with suppress(CorpusError):
        for file in list_files(root, Repairs()) if root.is_dir() else [root]:
            name = file.relative_to(root).as_posix() if root.is_dir() else single_id
            with suppress(CorpusError):
                contents[name] = InputFile(file).text
    return {name: content for name, content in contents.items() if content.strip()}


def _content(text: Text) -> str:
    return text.source if isinstance(text, RawText) else text.text_hash


def _write(path: Path, content: bytes) -> None:
    try:
        make_private_folder(path.parent)
        with atomic_path(path) as temporary:
            temporary.write_bytes(content)
    except OSError as error:
        raise ProjectError(f"cannot write {path}: {error.strerror}") from error
