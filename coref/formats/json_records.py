"""The objects of a JSON file, one a line or in an array, and the checking of their shape."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from coref.formats.input_file import InputFile

_GAP = re.compile(r"(?:[\s,]++|(?:#|//|```).*+)*+")
"""What may stand between values: blanks, commas, comments and Markdown fences."""
_ANNOTATION_KEY = re.compile(r"cluster|coref|chain|(?<![a-z])mention")
_START_KEY = re.compile(r"(?i)(?:^|_)(?:start|begin|offsets?)(?:$|_?(?:offset|char|index|pos))")
_NO_ANNOTATION = {"sentences", "tokens", "speakers", "word_characters"}


class Record(BaseModel):
    """The keys that a format needs in a JSON object. Any others are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def check(cls, value: dict[str, Any], line: int, file: InputFile) -> Self:
        """Validate an object. Raises CorpusError, naming the line and the key that is wrong."""
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            # The error's own text would quote the document.
            first = error.errors(include_input=False)[0]
            place = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in first["loc"])
            cause = first["msg"].removeprefix("Value error, ")
            raise file.error(line, f"{place[1:]}: {cause[0].lower()}{cause[1:]}") from None


class DocumentRecord(Record):
    """A record that is one document. Its id is `""` if it has none."""

    id: Annotated[str, BeforeValidator(lambda id: "" if id is None else id)] = Field(
        "", validation_alias=AliasChoices("doc_key", "doc_id", "id", "document_id")
    )


class TextRecord(DocumentRecord):
    text: str


def check_no_annotation(value: dict[str, Any], line: int, file: InputFile) -> None:
    """Report a record with no "clusters" that seems to hold them under an unknown key."""
    for key, held in value.items():
        if _ANNOTATION_KEY.search(key) and held and isinstance(held, list | dict):
            cause = f'"{key[:40]}" is not understood; give the word offsets as "clusters"'
            return file.unread_annotation(line, cause)
        if key not in _NO_ANNOTATION and _holds_spans(held):
            cause = (
                f'"{key[:40]}" has spans that are not understood, or that have no links; give '
                '"clusters", or a full export of Label Studio, doccano or Prodigy with relations'
            )
            return file.unread_annotation(line, cause)


def _holds_spans(value: object, depth: int = 6) -> bool:
    """Whether a value has a list of objects with a start offset, or of lists like [0, 4, "PER"]."""
    if not depth or not isinstance(value, list | dict):
        return False
    if isinstance(value, dict):
        return any(_holds_spans(held, depth - 1) for held in value.values())
    return any(_is_span(item) or _holds_spans(item, depth - 1) for item in value)


def _is_span(item: object) -> bool:
    match item:
        case [int(), int(), *_] | [str(), int(), int(), *_] | {"value": {"start": int()}}:
            return True
        case dict():
            return any(_START_KEY.search(key) and isinstance(item[key], int | list) for key in item)
    return False


def read_records(file: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object's line, and the object with its keys in lower case.

    An array at the top stands for its items. Any other value gives an empty object.
    """
    text, decoder = file.text, json.JSONDecoder()
    position, counted, line, in_array = 0, 0, 1, False
    while (position := _skip_gap(text, position)) < len(text):
        line += text.count("\n", counted, position)
        counted = position
        if text[position] == ("]" if in_array else "["):
            position, in_array = position + 1, not in_array
            continue
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            cause = error.msg.removesuffix(" at").lower()
            raise file.error(line, f"invalid JSON: {cause} at {place}") from None
        except RecursionError:
            raise file.error(line, "the JSON is nested too deeply") from None
        except ValueError:
            raise file.error(line, "a number has too many digits") from None
        yield line, {key.lower(): value[key] for key in value} if isinstance(value, dict) else {}
    if in_array:
        raise file.error(line, "the JSON array never closes; is the file cut short?")


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
