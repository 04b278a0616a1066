"""How an annotator or a baseline is written, and what an annotator's labels cost.

It is `gold`, the path of a file of predictions, `module:function` or an endpoint's address, with
any parameters after it: `answers.jsonl(checked=true)`. Imports no torch.
"""

import re
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from pydantic import Field, JsonValue, PositiveInt, ValidationError

from coref.errors import SettingsError
from coref.parameters import join_call, split_call
from coref.settings import GOLD, Settings

SettingsT = TypeVar("SettingsT", bound=Settings)

# A file's name may have brackets of its own, as in `answers (1).jsonl`.
_PARAMETERS = re.compile(r"(.*?)\s*(\(\s*[\w-]+\s*=.*\))?", re.DOTALL)


class Price(Settings):
    """What a program's label costs, in seconds of a person's time. Both are assumptions."""

    seconds: float = Field(0.1, gt=0)
    checked: bool = False
    """People check each label, at `check_seconds`, and mend a wrong one at their own price."""
    check_seconds: float = Field(4.0, ge=0)


class EndpointSettings(Settings):
    """The parameters of an endpoint."""

    model: str = Field(min_length=1, coerce_numbers_to_str=True)
    max_tokens: PositiveInt = 2_000_000
    """The most that one cell may spend."""
    reply_tokens: PositiveInt = 4096


class Program(NamedTuple):
    """Something other than the gold labels that finds clusters: a file, a function or an endpoint.

    >>> Program.read("http://localhost:8080/v1(model=qwen, checked=true)").label
    'qwen(checked=true)'
    >>> Program.read("out/answers (1).jsonl").label, Program.read("mine:label(n=2)").kind
    ('answers (1).jsonl', 'function')
    """

    place: str
    parameters: dict[str, JsonValue]
    """All but those of `Price`."""
    pricing: dict[str, JsonValue]

    @classmethod
    def read(cls, text: str) -> "Program":
        """Raises `SettingsError` if the parameters are malformed."""
        place, call = _PARAMETERS.fullmatch(text.strip()).groups("")  # type: ignore[union-attr]
        parameters = split_call(call)[1]
        pricing = {key: parameters.pop(key) for key in Price.model_fields if key in parameters}
        return cls(place, parameters, pricing)

    @property
    def kind(self) -> Literal["file", "function", "endpoint"]:
        if re.match(r"https?://", self.place, re.IGNORECASE):
            return "endpoint"
        return "function" if re.fullmatch(r"[\w.]+:[\w.]+", self.place) else "file"

    @property
    def text(self) -> str:
        """The canonical form, which `read` reads back."""
        return join_call(self.place, self.parameters | self.pricing)

    @property
    def name(self) -> str:
        """What tables call the answers: a file's name, an endpoint's model, or the function."""
        if self.kind == "function":
            return join_call(self.place, self.parameters)
        return self.endpoint.model if self.kind == "endpoint" else Path(self.place).name

    @property
    def label(self) -> str:
        """The `name` with the price, which holds no path and no address."""
        if self.kind == "function":
            return self.text
        return join_call(self.name, self.pricing)

    @property
    def endpoint(self) -> EndpointSettings:
        return _validated(EndpointSettings, self.parameters, "an endpoint")

    @property
    def price(self) -> Price:
        return _validated(Price, self.pricing, "an annotator")


@cache
def price_of(annotator: str) -> Price | None:
    """The price in an annotator's text or label. None for `gold`, whose prices are people's."""
    return None if annotator == GOLD else Program.read(annotator).price


def is_unchecked(annotator: str) -> bool:
    """Whether a program's answers train as they are, with no person's work."""
    return bool((price := price_of(annotator)) and not price.checked)


def _validated(kind: type[SettingsT], values: dict[str, JsonValue], what: str) -> SettingsT:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        detail, known = error.errors()[0], ", ".join(kind.model_fields)
        raise SettingsError(
            f"`{detail['loc'][0]}` of {what}: {detail['msg'].lower()}. Its parameters are {known}"
        ) from None
