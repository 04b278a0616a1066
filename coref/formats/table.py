"""Every format, by the name that `--format` and `--to` take.

A new format is a module and a line here. Where several recognise a file, the first one reads it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from coref.document import Document
from coref.errors import SettingsError
from coref.formats import (
    brat,
    conll,
    conllu,
    fastcoref,
    friends,
    hf_ontonotes,
    jsonlines,
    maverick,
    preco,
    prose,
    stanza,
    text_records,
    universal_anaphora,
    webanno,
    wl_coref,
)
from coref.formats.input_file import InputFile

Writer = Callable[[Sequence[Document]], Iterator[str]]
"""The lines of one file that holds all the documents."""
FolderWriter = Callable[[Mapping[str, Document]], Iterator[tuple[str, str]]]
"""Each file's name and text, from documents by a name that is safe in a path."""


@dataclass(frozen=True)
class FileFormat:
    recognises: Callable[[InputFile], bool]
    read: Callable[[InputFile], Iterator[Document]]
    write: Writer | None = None
    write_folder: FolderWriter | None = None


@dataclass(frozen=True)
class RecordFormat:
    """A layout of the objects in a JSON file. `read` is given one object and its line."""

    recognises: Callable[[dict[str, Any]], bool]
    read: Callable[[dict[str, Any], int, InputFile], Iterator[Document]]
    write: Writer | None = None
    write_folder: FolderWriter | None = None


FORMATS: dict[str, FileFormat | RecordFormat] = {
    "friends": RecordFormat(friends.recognises, friends.read),
    "preco": RecordFormat(preco.recognises, preco.read),
    "hf-ontonotes": RecordFormat(hf_ontonotes.recognises, hf_ontonotes.read),
    "maverick": RecordFormat(maverick.recognises, maverick.read),
    "wl-coref": RecordFormat(wl_coref.recognises, wl_coref.read),
    "jsonlines": RecordFormat(jsonlines.recognises, jsonlines.read, jsonlines.write),
    "fastcoref": RecordFormat(fastcoref.recognises, fastcoref.read),
    "text-records": RecordFormat(text_records.recognises, text_records.read),
    "brat": FileFormat(brat.recognises, brat.read, write_folder=brat.write_folder),
    "webanno": FileFormat(webanno.recognises, webanno.read, webanno.write, webanno.write_folder),
    "universal-anaphora": FileFormat(universal_anaphora.recognises, universal_anaphora.read),
    "stanza": FileFormat(stanza.recognises, stanza.read),
    "conllu": FileFormat(conllu.recognises, conllu.read, conllu.write),
    "conll": FileFormat(conll.recognises, conll.read, conll.write),
    "text": FileFormat(prose.recognises, prose.read),
}
WRITABLE = tuple(name for name, format in FORMATS.items() if format.write or format.write_folder)


def find_format(name: str, *, to_write: bool = False) -> FileFormat | RecordFormat:
    known = WRITABLE if to_write else tuple(FORMATS)
    if name not in known:
        verb = "write" if to_write else "read"
        raise SettingsError(
            f"the format to {verb} is one of {', '.join(sorted(known))}, not {name!r}"
        )
    return FORMATS[name]
