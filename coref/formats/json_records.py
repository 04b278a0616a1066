"""The objects of a JSON file, one a line or in an array, and the checking of their shape."""

import json
import re
from collections.abc import Iterator
from typing import Any, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, ValidationError

from coref.formats.input_file import InputFile

_GAP = re.compile(r"(?:[\s,]++|(?:#|//|```).*+)*+")
"""What may stand between values: blanks, commas, comments and Markdown fences."""
_ANNOTATION_KEY = re.compile(r"cluster|coref|chain|(?<![a-z])mention")

ID_KEYS = AliasChoices("doc_key", "doc_id", "id", "document_id")


class Record(BaseModel):
    """The keys that a format needs. Any others are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def check(cls, value: dict[str, Any], line: int, file: InputFile) -> Self:
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            # The error's own text would quote the document.
            first = error.errors(include_input=False)[0]
            place = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in first["loc"])
            cause = first["msg"].removeprefix("Value error, ")
            raise file.error(line, f"{place[1:]}: {cause[0].lower()}{cause[1:]}") from None


def check_no_annotation(value: dict[str, Any], line: int, file: InputFile) -> None:
    """For a record without "clusters", which may hold them under a key that no reader knows."""
    for key, held in value.items():
        if _ANNOTATION_KEY.search(key) and held and isinstance(held, list | dict):
            cause = f'"{key[:40]}" is not understood; give the word offsets as "clusters"'
            return file.unread_annotation(line, cause)


def read_records(file: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object, with keys in lower case, and its line. An array at the top stands for its items.

    Any other value gives an empty object.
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
