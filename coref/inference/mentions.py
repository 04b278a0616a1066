"""Mentions in characters, gathered into entities."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from coref.document import Span
from coref.formats import RawText
from coref.models.confidence import Link, confidence
from coref.models.linker import entity_numbers


@dataclass(frozen=True)
class Mention:
    """A phrase that refers to an entity, by its characters."""

    start: int
    end: int
    """Offsets in the text as it was given, so that `text` is `given[start:end]`."""
    text: str
    confidence: float
    """The probability that its link to the mention before it is right. For an entity's first
    mention, that it is a mention and the first."""


@dataclass(frozen=True)
class Phrase:
    """A mention in its text's words, which is what rewriting needs of it."""

    raw: RawText = field(repr=False)
    span: Span
    confidence: float

    @property
    def words(self) -> tuple[str, ...]:
        return self.raw.words[self.span[0] : self.span[1] + 1]

    def in_characters(self) -> Mention:
        start, end = self.raw.stretch(self.span)
        return Mention(start, end, self.raw.source[start:end], self.confidence)


Described = TypeVar("Described")


def entities_of(
    links: Sequence[Link], describe: Callable[[Span, float], Described]
) -> list[list[Described]]:
    """Group linked mentions by entity. `describe` makes each from its span and its confidence."""
    entities: dict[int, list[Described]] = {}
    for link, entity in zip(links, entity_numbers([k.antecedent for k in links]), strict=True):
        entities.setdefault(entity, []).append(describe(link.span, confidence(link, links)))
    return list(entities.values())
