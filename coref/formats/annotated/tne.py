"""TNE: `text` and its `tokens`, base noun phrases in `nps`, and their clusters in `coref`."""

from collections.abc import Iterator
from typing import Any

from coref.document import Document
from coref.formats.input_file import InputFile
from coref.formats.json_records import DocumentRecord, Record
from coref.formats.raw.characters import read_words
from coref.formats.raw.tokeniser import Stretch


class _Phrase(Record):
    first_token: int
    last_token: int


class _Cluster(Record):
    members: list[str]


class _Document(DocumentRecord):
    text: str
    tokens: list[str]
    nps: dict[str, _Phrase]
    coref: list[_Cluster]


def recognises(value: dict[str, Any]) -> bool:
    return "nps" in value and "coref" in value


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    record = _Document.check(value, line, file)
    tokens: list[Stretch] = []
    end = 0
    for number, token in enumerate(map(str.strip, record.tokens)):
        start = record.text.find(token, end)
        if start < 0 or record.text[end:start].strip():
            raise file.error(line, f'token {number} is not the next word of "text"')
        end = start + len(token)
        tokens.append((start, end))
    if record.text[end:].strip():
        raise file.error(line, '"text" goes on after the last token')

    def stretch(name: str) -> Stretch:
        if not (phrase := record.nps.get(name)):
            raise file.error(line, '"coref" names a phrase that "nps" does not have')
        if not 0 <= phrase.first_token <= phrase.last_token < len(tokens):
            raise file.error(
                line,
                f"the phrase {[phrase.first_token, phrase.last_token]} is not within the "
                f"{len(tokens)} tokens; they count from 0, and the last is inclusive",
            )
        return tokens[phrase.first_token][0], tokens[phrase.last_token][1]

    clustered = {name for cluster in record.coref for name in cluster.members}
    names = [cluster.members for cluster in record.coref]
    names += ([name] for name in record.nps if name not in clustered)
    clusters = [list(map(stretch, members)) for members in names]
    words = [(start, end) for start, end in tokens if start < end]
    yield read_words(file, line, record.id, record.text, words, clusters)
