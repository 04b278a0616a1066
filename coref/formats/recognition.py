"""Choosing a reader by what a file holds, whatever its name."""

import re
from collections.abc import Iterator
from itertools import islice

from coref.document import Document
from coref.formats.conll import BOUNDARY, coreference_column, read_conll
from coref.formats.conllu import is_conllu_row, read_conllu
from coref.formats.input_file import InputFile, UnknownFormatError

_JSON = re.compile(
    r"""
    (?: \s*+ (?: \# | // | ``` ) .*+ )*+ \s*+          # comments, or a Markdown fence
    (?: \[ \s*+ )? (?: \{ \s*+ ["'}] | \[ \s*+ [\["] ) | \s*+ \[ \s*+ \] \s*+ $
    """,
    re.VERBOSE,
)
_LINE = re.compile(r"[^\n]+")


def read_any(text: str, file: InputFile) -> Iterator[Document]:
    if _JSON.match(text):
        return _read_json(text, file)
    first_rows = list(islice(_rows(text), 20))
    if _most([is_conllu_row(row) for row in first_rows]) and (
        "Entity=" in text or all(coreference_column(row) in (None, "_") for row in _rows(text))
    ):
        return read_conllu(text, file)
    lines = (line[0].strip() for line in islice(_LINE.finditer(text), 20))
    if any(map(BOUNDARY.match, lines)) or _are_columns(first_rows):
        return read_conll(text, file)
    raise _unknown(file, "is empty" if not text.strip() else "is in no known format")


def _rows(text: str) -> Iterator[str]:
    lines = (line[0] for line in _LINE.finditer(text))
    return (line for line in lines if line.strip() and not line.lstrip().startswith("#"))


def _are_columns(rows: list[str]) -> bool:
    """A line of prose can end in a tab, a dash or "(1)" too, so one row is seldom enough."""
    votes = [coreference_column(row) is not None for row in rows]
    if len(rows) == 1 and coreference_column(rows[0]):
        fields = rows[0].split()
        return len(fields) == 2 or any(map(str.isdecimal, fields[:3]))
    return sum(votes) > 1 and _most(votes)


def _most(votes: list[bool]) -> bool:
    return any(votes) and 2 * sum(votes) >= len(votes)


def _read_json(text: str, file: InputFile) -> Iterator[Document]:
    # These need pydantic, which reading CoNLL should not wait for.
    from coref.formats.friends import read_friends
    from coref.formats.json_records import read_records
    from coref.formats.jsonlines import read_jsonlines
    from coref.formats.preco import read_preco

    readers = {
        "episodes": read_friends,
        "mention_clusters": read_preco,
        "sentences": read_jsonlines,
        "tokens": read_jsonlines,
    }
    for index, (line, value) in enumerate(read_records(text, file)):
        record = {key.lower(): value[key] for key in value} if isinstance(value, dict) else {}
        reader = next((readers[key] for key in readers if key in record), None)
        if reader:
            yield from reader(record, line, file)
        elif index or "clusters" in record:
            raise file.error(line, 'a document is a JSON object with "sentences"')
        else:
            raise _unknown(file, f'holds JSON with no "sentences" at line {line}')


def _unknown(file: InputFile, cause: str) -> UnknownFormatError:
    return UnknownFormatError(
        f"{file.path} {cause}; a corpus is CoNLL-2012, CoNLL-U, jsonlines, PreCo or Friends JSON"
    )
