"""A document as its text, with the points at which mentions open and close."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from coref.document import Document
from coref.error_analysis.mention_types import MentionTypes
from coref.formats.raw import as_raw, raw_original


class Mark(NamedTuple):
    entity: int
    """From 1, in the order of first mentions. 0 for an entity that is mentioned once."""
    opens: bool


@dataclass(frozen=True)
class Entity:
    number: int
    name: str
    """Its most telling mention."""
    mentions: Counter[str]


class MarkedText:
    def __init__(self, document: Document) -> None:
        self.id = document.id
        raw = raw_original(document) or as_raw(document.text)
        self._source, types = raw.source, MentionTypes(document)
        self._mentions: list[tuple[int, int, int]] = []
        self.entities: list[Entity] = []
        """Those of several mentions."""
        for cluster in document.clusters:
            number = len(self.entities) + 1 if len(cluster) > 1 else 0
            self._mentions += [(*raw.stretch(span), number) for span in cluster]
            if number:
                texts = {s: " ".join(raw.source[slice(*raw.stretch(s))].split()) for s in cluster}
                name = texts[types.most_telling(cluster)]
                self.entities.append(Entity(number, name, Counter(texts.values())))
        self.singletons = len(document.clusters) - len(self.entities)

    def pieces(self) -> Iterator[str | Mark]:
        """Marks always nest: a mention that crosses the end of another is closed and reopened."""
        waiting = sorted(self._mentions, key=lambda one: (one[0], -one[1]), reverse=True)
        opened: list[tuple[int, int, int]] = []
        written = 0
        for point in sorted({point for mention in waiting for point in mention[:2]}):
            yield self._source[written:point]
            written, crossing = point, []
            while any(end == point for _, end, _ in opened):
                mention = opened.pop()
                yield Mark(mention[2], opens=False)
                crossing += [mention] * (mention[1] > point)
            while waiting and waiting[-1][0] == point:
                crossing.append(waiting.pop())
            for mention in sorted(crossing, key=lambda one: -one[1]):
                opened.append(mention)
                yield Mark(mention[2], opens=True)
        yield self._source[written:]
