"""Field types for specs, which take values as people type them."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

T = TypeVar("T")

MAX_SEEDS = 10_000

_NO_LIMIT = {"all", "inf", ".inf", "infinity", "∞", "unconstrained", "unlimited", "none"}


def _whole_number(value: Any) -> Any:
    """`1.000` is refused, since it is a thousand to some and one to others."""
    if not isinstance(value, str):
        return value
    digits = value.replace("_", "")
    if re.fullmatch(r"[+-]?\d{1,15}(\.\d\d?)?(e\+?\d\d?)?", digits, re.IGNORECASE | re.ASCII):
        number = Decimal(digits)
        if number == int(number):
            return int(number)
    advice = (
        "; write a list as [10, 20], and a thousand as 1000" if re.search(r"\d[,. ]", value) else ""
    )
    raise ValueError(f"{value!r} is not a whole number{advice}")


def _share(value: Any) -> Any:
    """Convert a percentage to a fraction.

    >>> _share("7 %"), _share("0.07")
    (0.07, '0.07')
    """
    if isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)?\s*%", value, re.ASCII):
        return float(Decimal(value.removesuffix("%")) / 100)
    return value


def _limit(value: Any) -> Any:
    return None if isinstance(value, str) and value.lower() in _NO_LIMIT else value


def as_list(value: Any) -> Any:
    """A list as it is, or a single value in one. Raises `ValueError` if there is no value."""
    if value is None or value == [] or value == ():
        raise ValueError("it is empty; give at least one value, or leave it out")
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: tuple[T, ...]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(values))


def _seeds(value: Any) -> Any:
    if value is None or isinstance(value, list | tuple):
        return as_list(value)
    count = _whole_number(value)
    if not isinstance(count, int) or not 1 <= count <= MAX_SEEDS:
        raise ValueError(f"give a count from 1 to {MAX_SEEDS:,}, or a list of seeds, not {value}")
    return list(range(count))


def keyword(value: Any) -> Any:
    """A built-in name in its canonical spelling. Anything but text is returned as it is.

    >>> keyword("Ment_Ent")
    'ment-ent'
    """
    return re.sub(r"[\s_]+", "-", value.strip().lower()) if isinstance(value, str) else value


def with_keywords(value: Any) -> Any:
    """Training settings with each word spelled canonically. All their words are built-in names."""
    if isinstance(value, dict):
        return {key: with_keywords(inner) for key, inner in value.items()}
    return keyword(value) if isinstance(value, str) and value.isalpha() else value


def shorthand(expand: Callable[[str], Any]) -> BeforeValidator:
    """A validator that lets one word stand for the mapping which `expand` makes of it."""
    return BeforeValidator(lambda value: expand(value) if isinstance(value, str) else value)


Count = Annotated[int, Field(ge=1), BeforeValidator(_whole_number)]
Interval = Annotated[int, Field(ge=0), BeforeValidator(_whole_number)]
Limit = Annotated[Count | None, BeforeValidator(_limit)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_share), AfterValidator(abs)]
Keyword = Annotated[T, BeforeValidator(keyword)]
Several = Annotated[tuple[T, ...], BeforeValidator(as_list), AfterValidator(_distinct)]
SeveralOrNone = Annotated[
    tuple[T, ...],
    BeforeValidator(lambda value: () if value in ([], ()) else as_list(value)),
    AfterValidator(_distinct),
]
Seed = Annotated[int, Field(ge=0, lt=2**31), BeforeValidator(_whole_number)]
Seeds = Annotated[tuple[Seed, ...], BeforeValidator(_seeds), AfterValidator(_distinct)]
