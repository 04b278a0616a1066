"""What the labels say about one document. Training sees nothing else of the gold clusters."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from coref.document import Cluster, Document, Span, Text, reading_key

Range = tuple[int, Span]
"""(word, span): every span from those that start at the word up to the span, in reading order."""

EVERYTHING: tuple[Range] = ((0, (2**30, 2**30)),)


def most_recent_antecedents(clusters: Iterable[Cluster]) -> dict[Span, Span | None]:
    """Each mention's most recent antecedent (equation 4) or None, in reading order."""
    antecedents: dict[Span, Span | None] = {}
    for cluster in clusters:
        spans = sorted(cluster, key=reading_key)
        antecedents.update(zip(spans, [None, *spans], strict=False))
    return {span: antecedents[span] for span in sorted(antecedents, key=reading_key)}


@dataclass(frozen=True)
class PartialAnnotation:
    """A text and its labels, which may cover a few spans, some passages or all of it."""

    text: Text
    antecedents: dict[Span, Span | None] = field(default_factory=dict)
    """The antecedent of each mention whose link is labelled, or None if it has none."""
    non_mentions: frozenset[Span] = frozenset()
    complete: tuple[Range, ...] = ()
    """The ranges in which every mention is labelled."""
    unlinked: frozenset[Span] = frozenset()
    """Mentions whose links are unknown."""
    searched_from: dict[Span, int] = field(default_factory=dict)
    """For a mention, the word from which it has no antecedent. An earlier one may be missed."""

    @classmethod
    def of_gold(cls, document: Document) -> "PartialAnnotation":
        antecedents = most_recent_antecedents(document.clusters)
        return cls(document.text, antecedents, complete=EVERYTHING)

    def label_count(self) -> int:
        return len(self.antecedents) + len(self.unlinked) + len(self.non_mentions)

    def mentions(self) -> set[Span]:
        """Every span that is known to be a mention, antecedents included."""
        return {*self.antecedents, *self.unlinked, *filter(None, self.antecedents.values())}

    def covers(self, span: Span) -> bool:
        """Whether the span is labelled as no mention, or lies where every mention is labelled."""
        return span in self.non_mentions or any(
            start <= span[0] and reading_key(span) <= reading_key(last)
            for start, last in self.complete
        )

    def errors_of(self, clusters: Iterable[Cluster]) -> int:
        """How many mentions these clusters miss, invent or link wrongly, by the labels."""
        found = most_recent_antecedents(clusters := list(clusters))
        entity = {span: number for number, cluster in enumerate(clusters) for span in cluster}
        known = self.mentions()
        invented = sum(span not in known and self.covers(span) for span in found)
        missed = sum(span not in found for span in (*self.antecedents, *self.unlinked))

        def is_mislinked(span: Span, antecedent: Span | None) -> bool:
            if antecedent:
                return entity.get(antecedent) != entity[span]
            guess = found[span]
            return guess is not None and guess[0] >= self.searched_from.get(span, 0)

        links = [link for link in self.antecedents.items() if link[0] in found]
        return invented + missed + sum(is_mislinked(*link) for link in links)

    def without_links(self) -> "PartialAnnotation":
        """A copy that keeps which labelled spans are mentions, and drops their antecedents."""
        return replace(self, antecedents={}, unlinked=self.unlinked.union(self.antecedents))

    def clip(self, span: Span, width: int) -> Span:
        """The longest beginning of a span that a model can propose."""
        starts = self.text.sentence_starts
        sentence_end = starts[bisect_right(starts, span[0])] - 1
        return span[0], min(span[1], span[0] + width - 1, sentence_end)

    def links(self, width: int) -> dict[Span, Span | None]:
        """`antecedents`, for a model that proposes spans of at most `width` words.

        A link to a span that it cannot propose passes on to that span's own antecedent where it
        is labelled, and otherwise goes to the span's beginning, so that it stays a link.
        """
        links = {}
        for span, antecedent in self.antecedents.items():
            while antecedent in self.antecedents and self.clip(antecedent, width) != antecedent:
                antecedent = self.antecedents[antecedent]
            target = antecedent and self.clip(antecedent, width)
            if self.clip(span, width) == span and target != span:
                links[span] = target
        return links
