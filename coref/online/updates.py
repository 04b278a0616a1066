"""What an online system says after each sentence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple, Protocol

from coref.document import Cluster, Span


class Mention(NamedTuple):
    """A span that refers to an entity, by its words."""

    span: Span
    antecedent: Span | None
    """The earlier mention that it was linked to. None where it starts an entity."""
    entity: Span
    """The entity's first mention, which names it."""


class Revision(NamedTuple):
    """A span of an earlier sentence, decided anew. None means that it is not a mention."""

    span: Span
    before: Mention | None
    after: Mention | None


@dataclass(frozen=True)
class Snapshot:
    """Every mention at one moment, without a copy: `settled` is only ever appended to."""

    settled: list[Mention]
    length: int
    tentative: tuple[Mention, ...]

    def __iter__(self) -> Iterator[Mention]:
        return chain(islice(self.settled, self.length), self.tentative)


@dataclass(frozen=True, eq=False)
class Update:
    """The answer to one sentence. Later sentences never change it."""

    mentions: tuple[Mention, ...]
    """The new sentence's mentions, in reading order."""
    revisions: tuple[Revision, ...]
    rolled_back: bool
    _so_far: Iterable[Mention] = field(repr=False)

    @classmethod
    def between(
        cls,
        before: Iterable[Mention],
        after: Iterable[Mention],
        first_word: int,
        so_far: Iterable[Mention],
        rolled_back: bool = False,
    ) -> "Update":
        """The update from the mentions `before` to `after`. The new sentence is at `first_word`."""
        old, new = ({mention.span: mention for mention in side} for side in (before, after))
        mentions = tuple(mention for span, mention in new.items() if span[0] >= first_word)
        revisions = tuple(
            Revision(span, old.get(span), new.get(span))
            for span in sorted(old.keys() | new.keys())
            if span[0] < first_word and old.get(span) != new.get(span)
        )
        return cls(mentions, revisions, rolled_back, so_far)

    @cached_property
    def clusters(self) -> tuple[Cluster, ...]:
        """The clusters of the whole text so far, singletons included, gathered on first use."""
        clusters: dict[Span, list[Span]] = {}
        for mention in self._so_far:
            clusters.setdefault(mention.entity, []).append(mention.span)
        return tuple(map(tuple, clusters.values()))


class OnlineSystem(Protocol):
    """Anything that resolves one document, a sentence at a time."""

    def feed(self, words: Iterable[str], speaker: str = "") -> Update: ...
