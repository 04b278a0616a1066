"""What an annotator's time costs."""

import math
from dataclasses import astuple, dataclass, fields
from typing import Any

from coref.errors import SettingsError


@dataclass(frozen=True)
class AnnotationCosts:
    """Rough prices of an annotator's time. Measure your own on a pilot.

    >>> round(AnnotationCosts().hours("ment-ent", spans=300, words_read=10_000), 2)
    3.03
    """

    span_seconds: float = 32.0
    """To label one queried span."""
    word_seconds: float = 0.13
    """To read one word, charged once."""
    mention_seconds: float = 16.0
    """To mark and link one mention while reading a passage in order. An assumption."""
    boundary_seconds: float = 8.0
    """To mark a mention with no link, or to correct a queried span's boundary. An assumption."""

    def __post_init__(self) -> None:
        for field, seconds in zip(fields(self), astuple(self), strict=True):
            free = seconds == 0 and field.name == "word_seconds"
            if not (0 < seconds < math.inf or free):
                name = field.name.replace("_", " ")
                raise SettingsError(f"{name} must be a positive number, not {seconds}")

    def hours(self, strategy: str, spans: Any, words_read: Any, corrections: Any = 0) -> Any:
        """The amounts are numbers, or arrays of one shape."""
        from coref.active.strategies import question_of  # Settings hold costs, and import first.

        labelling = getattr(self, question_of(strategy).price) * spans
        correcting = self.boundary_seconds * corrections
        return (labelling + correcting + self.word_seconds * words_read) / 3600
