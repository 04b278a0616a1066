"""The table of all formats, and the choice of a file's format by what the file holds.

A new format is a module in `annotated/` or `raw/`, and a line in `FORMATS`. The module has:

- `recognises(file)`, and `read(file)`, which yields documents. A layout of JSON objects has
  `recognises(record)` and `read(record, line, file)` instead.
- Optionally `write(documents)`, which yields the lines of one file.
- Optionally `write_folder(documents_by_name)`, which yields the name and text of each file.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

from coref.document import Document
from coref.errors import SettingsError
from coref.formats.input_file import InputFile, UnknownFormatError
from coref.formats.raw.plain_text import TABLE, structure_of

RAW_FORMATS = {"text": "plain text", "table": "a table", "word-pdf": "a Word or PDF file"}
"""The formats that never hold annotation, and what messages call a file of each."""
_JSON = re.compile(
    r"""
    (?: \s*+ (?: \# | // | ``` ) .*+ )*+ \s*+          # comments, or a Markdown fence
    (?: \[ \s*+ )? (?: \{ \s*+ ["'}] | \[ \s*+ [\["] ) | \s*+ \[ \s*+ \] \s*+ $
    """,
    re.VERBOSE,
)
_TABLE_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
_WITH_TEXT = ("text-records", "fastcoref", "label-studio", "doccano", "prodigy")


@dataclass(frozen=True)
class Format:
    module_name: str
    is_json: bool = False

    @property
    def module(self) -> ModuleType:
        """The format's module, imported on first use so that CoNLL does not wait for pydantic."""
        return import_module(f"coref.formats.{self.module_name}")

    @property
    def writes_file(self) -> bool:
        return hasattr(self.module, "write")

    @property
    def writes_folder(self) -> bool:
        return hasattr(self.module, "write_folder")


# Where several recognise a file, the first one reads it.
FORMATS = {
    "friends": Format("annotated.friends", is_json=True),
    "preco": Format("annotated.preco", is_json=True),
    "hf-ontonotes": Format("annotated.hf_ontonotes", is_json=True),
    "maverick": Format("annotated.maverick", is_json=True),
    "wl-coref": Format("annotated.wl_coref", is_json=True),
    "tne": Format("annotated.tne", is_json=True),
    "reciperef": Format("annotated.reciperef", is_json=True),
    "label-studio": Format("annotated.label_studio", is_json=True),
    "doccano": Format("annotated.doccano", is_json=True),
    "prodigy": Format("annotated.prodigy", is_json=True),
    "jsonlines": Format("annotated.jsonlines", is_json=True),
    "fastcoref": Format("annotated.fastcoref", is_json=True),
    "text-records": Format("raw.text_records", is_json=True),
    "word-pdf": Format("raw.word_pdf"),
    "brat": Format("annotated.brat"),
    "gap": Format("annotated.gap"),
    "knowtator": Format("annotated.knowtator"),
    "webanno": Format("annotated.webanno"),
    "table": Format("raw.tables"),
    "universal-anaphora": Format("annotated.universal_anaphora"),
    "stanza": Format("annotated.stanza"),
    "conllu": Format("annotated.conllu"),
    "conll": Format("annotated.conll"),
    "text": Format("raw.plain_text"),
}


def find_format(name: str, *, to_write: bool = False) -> Format:
    """The format of a name. Raises SettingsError, listing the names, if there is none."""

    def serves(format: Format) -> bool:
        return not to_write or format.writes_file or format.writes_folder

    if name not in FORMATS or not serves(FORMATS[name]):
        known = ", ".join(sorted(one for one in FORMATS if serves(FORMATS[one])))
        verb = "write" if to_write else "read"
        raise SettingsError(f"the format to {verb} is one of {known}, not {name!r}")
    return FORMATS[name]


def format_of(file: InputFile) -> str:
    """The name of a file's format, as asked for or as recognised. Raises UnknownFormatError."""
    if file.options.format:
        return file.options.format
    if file.binary_kind:
        return "table" if file.binary_kind in ("Excel", "Parquet") else "word-pdf"
    # A large table is known by its first lines, so that it is never held whole.
    start = file.beginning
    if start is not file and not _JSON.match(start.text) and _text_format(start) == "table":
        return "table"
    if _JSON.match(file.text):
        line, record = next(_records(file), (1, {}))
        if name := _first_to_recognise(record):
            return name
        if "clusters" in record:
            raise file.error(line, 'a document is a JSON object with "sentences" or "text"')
        cause = f'holds JSON with no "sentences" or "text" at line {line}'
        fix = "name the key of its text with --text-column"
    elif name := _text_format(file):
        return name
    else:
        cause = f"looks like {structure_of(file)}"
        fix = "give --format table if a column has texts" if cause.endswith(TABLE) else ""
    raise UnknownFormatError(
        f"{file.path} {cause}; {fix and f'{fix}, '}convert it to CoNLL-2012, CoNLL-U or jsonlines, "
        "or give --format text to read it as prose"
    )


def read_as(name: str, file: InputFile) -> Iterator[Document]:
    """Yield a file's documents. Without `--format`, each JSON object has its own layout."""
    format = find_format(name)
    if not format.is_json:
        yield from format.module.read(file)
        return
    for line, record in _records(file):
        own = file.options.format or _first_to_recognise(record)
        # Among annotated documents, one with nothing but text has lost its annotation.
        if own is None or (own == "text-records" and name not in _WITH_TEXT):
            key = "text" if name in _WITH_TEXT else "sentences"
            raise file.error(line, f'a document is a JSON object with "{key}"')
        yield from FORMATS[own].module.read(record, line, file)


def _first_to_recognise(given: InputFile | dict[str, Any]) -> str | None:
    """The name of the first format that recognises a file, or one object of a JSON file."""
    names = (name for name, format in FORMATS.items() if format.is_json == isinstance(given, dict))
    return next((name for name in names if FORMATS[name].module.recognises(given)), None)


def _text_format(file: InputFile) -> str | None:
    found = _first_to_recognise(file)
    if found in (None, "text") and _TABLE_NAME.search(file.path.name) and file.text.strip():
        return "table" if structure_of(file) in (None, TABLE) else None
    return found


def _records(file: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """The file's JSON objects, with the key that `--text-column` names copied to "text"."""
    from coref.formats.json_records import read_records

    key = (file.options.text_column or "text").lower()
    for line, record in read_records(file):
        yield line, (record | {"text": record[key]} if key in record else record)
