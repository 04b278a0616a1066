"""One document's response against its key.

Mentions are matched first: exactly, or else as a wrong boundary. The matched mentions that a key
entity and a response entity share are a *part*. A response entity of n parts has n - 1 merges, and
a key entity of n parts has n - 1 splits.

>>> ann, her, bob, he = (0, 0), (2, 2), (4, 4), (6, 6)
>>> words = "Ann told her friend Bob that he won".split()
>>> found = Comparison(words, [[ann, her], [bob, he]], [[ann, her, he]]).errors
>>> [(error.kind, error.span) for error in found]
[('missed_mention', (4, 4)), ('merged_entities', (6, 6))]
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from coref.document import Span
from coref.error_analysis.kinds import BOUNDARY, ERROR_KINDS, EXTRA, MERGED, MISSED, SPLIT
from coref.error_analysis.mention_types import is_pronoun
from coref.metrics import count, f1_scores

Clusters = Iterable[Collection[Span]]
_Part = tuple[int, int]  # a key entity, and a response entity


@dataclass(frozen=True)
class Error:
    """One mistake of a response, of a kind in `ERROR_KINDS`."""

    kind: str
    mentions: tuple[Span, ...]
    """The key's spans, or an extra mention's own. There are several only in a merge or a split."""
    others: tuple[Span, ...] = ()
    """The response's span for a wrong boundary, or the mentions merged with or split from."""
    correction: tuple[tuple[Span, Hashable], ...] = field(default=(), repr=False)
    """Spans of the response, each with the entity that it should have, or None."""

    @property
    def span(self) -> Span:
        return self.mentions[0]


class Comparison:
    """Finds a response's errors. Without `singletons`, clusters of one mention are ignored."""

    def __init__(
        self, words: Sequence[str], key: Clusters, response: Clusters, singletons: bool = True
    ) -> None:
        self._words, self._singletons = words, singletons
        self._key_clusters = [sorted(c) for c in key if singletons or len(c) > 1]
        self.key = _owners(self._key_clusters)
        self.response = _owners(c for c in response if singletons or len(c) > 1)
        self._matched = {span: span for span in self.key if span in self.response}
        """From each matched span of the key to the response's span."""
        self._match_boundaries()
        self._parts: dict[_Part, list[Span]] = defaultdict(list)
        for span in sorted(self._matched):
            self._parts[self.key[span], self.response[self._matched[span]]].append(span)

    @cached_property
    def errors(self) -> list[Error]:
        """Every error, kind by kind, and in the text's order within a kind."""
        kinds = (self._missed, self._extra, self._boundaries, self._merged, self._split)
        return [error for kind in kinds for error in sorted(kind(), key=lambda e: e.span)]

    def corrected(self, errors: Iterable[Error]) -> list[list[Span]]:
        """The response with these errors, which are of one kind, put right."""
        owners: dict[Span, Hashable] = dict(self.response)
        for error in errors:
            owners.update(error.correction)
        clusters = defaultdict(list)
        for span, entity in owners.items():
            if entity is not None:
                clusters[entity].append(span)
        return list(clusters.values())

    def counts(self, without: Iterable[Error] = ()) -> np.ndarray:
        """The scorer's counts, once these errors are put right."""
        return count(self._key_clusters, self.corrected(without), self._singletons)

    def entity_of(self, span: Span) -> Sequence[Span]:
        """The key's cluster that holds a span."""
        return self._key_clusters[self.key[span]]

    def has_right(self, error: Error) -> bool:
        """Whether this response gets right what another one, for the same key, got wrong.

        To lose the mentions of a merge or a split is not to get it right.
        """
        if error.kind in (MISSED, BOUNDARY):
            return error.span in self.response
        if error.kind == EXTRA:
            return error.span not in self.response
        own, others = (
            {self.response[self._matched[span]] for span in spans if span in self._matched}
            for spans in (error.mentions, error.others)
        )
        if not (own and others):
            return False
        return own.isdisjoint(others) if error.kind == MERGED else own <= others

    def _match_boundaries(self) -> None:
        """Match the spans that are left to overlapping ones, closest first, and each span once."""
        by_word = defaultdict(list)
        for span in self.response.keys() - self.key.keys():
            for word in range(span[0], span[1] + 1):
                by_word[word].append(span)
        pairs = [
            (-share, wanted, given)
            for wanted in self.key.keys() - self.response.keys()
            for given in {s for word in range(wanted[0], wanted[1] + 1) for s in by_word[word]}
            if (share := self._likeness(wanted, given))
        ]
        used = set()
        for _, wanted, given in sorted(pairs):
            if wanted not in self._matched and given not in used:
                self._matched[wanted] = given
                used.add(given)

    def _likeness(self, one: Span, other: Span) -> float:
        """The share of their words that two spans have in common, if they can be one mention."""
        if is_pronoun(self._words, one) or is_pronoun(self._words, other):
            return 0  # "her" is not a part of "her car" cut short.
        (first, late), (early, last) = map(sorted, zip(one, other, strict=True))
        share = (early - late + 1) / (last - first + 1)
        return share if first == late or early == last or share >= 0.5 else 0

    @cached_property
    def _main_key(self) -> dict[int, int]:
        """For each response entity, the key entity of its largest part, or of the first such."""
        main: dict[int, int] = {}
        for key, response in sorted(self._parts, key=lambda part: -len(self._parts[part])):
            main.setdefault(response, key)
        return main

    @cached_property
    def _main_response(self) -> dict[int, int]:
        """For each key entity, its main response entity: if possible, one mainly its own."""

        def order(part: _Part) -> tuple[bool, int]:
            return self._main_key[part[1]] != part[0], -len(self._parts[part])

        main: dict[int, int] = {}
        for key, response in sorted(self._parts, key=order):
            main.setdefault(key, response)
        return main

    @cached_property
    def _unmatched(self) -> set[Span]:
        return self.response.keys() - self._matched.values()

    def _missed(self) -> Iterator[Error]:
        for span in self.key.keys() - self._matched.keys():
            entity = self._main_response.get(self.key[span], (MISSED, self.key[span]))
            yield Error(MISSED, (span,), correction=((span, entity),))

    def _extra(self) -> Iterator[Error]:
        return (Error(EXTRA, (span,), correction=((span, None),)) for span in self._unmatched)

    def _boundaries(self) -> Iterator[Error]:
        for wanted, given in self._matched.items():
            if wanted != given:
                correction = (given, None), (wanted, self.response[given])
                yield Error(BOUNDARY, (wanted,), (given,), correction)

    def _merged(self) -> Iterator[Error]:
        for (key, response), spans in self._parts.items():
            if (main := self._main_key[response]) != key:
                correction = tuple((self._matched[span], (key, response)) for span in spans)
                yield Error(MERGED, tuple(spans), tuple(self._parts[main, response]), correction)

    def _split(self) -> Iterator[Error]:
        """Yield the splits. When one is put right, extra mentions move with their main part."""
        extras = defaultdict(list)
        for span in self._unmatched:
            response = self.response[span]
            extras[self._main_key.get(response), response].append(span)
        for (key, response), spans in self._parts.items():
            if (main := self._main_response[key]) != response:
                moved = [*map(self._matched.__getitem__, spans), *extras[key, response]]
                correction = tuple((span, main) for span in moved)
                yield Error(SPLIT, tuple(spans), tuple(self._parts[key, main]), correction)


def _owners(clusters: Clusters) -> dict[Span, int]:
    return {span: number for number, cluster in enumerate(clusters) for span in cluster}


class Tally(NamedTuple):
    errors: int
    f1_cost: float
    """The CoNLL F1 gained by putting these errors right and no others."""


class Tallies:
    """Counts errors over a corpus, and prices them. `counts` are each document's metric counts."""

    def __init__(self, comparisons: Sequence[Comparison], counts: Iterable[np.ndarray]) -> None:
        self._comparisons, self._counts = comparisons, list(counts)
        self.f1 = float(f1_scores(sum(self._counts))["f1"])

    def of(self, errors: Sequence[Sequence[Error]]) -> Tally:
        """Tally some errors of one kind, given as a list for each document."""
        documents = zip(self._comparisons, self._counts, errors, strict=True)
        counts = sum(comparison.counts(own) if own else now for comparison, now, own in documents)
        return Tally(sum(map(len, errors)), float(f1_scores(counts)["f1"]) - self.f1)

    def by_kind(self) -> dict[str, Tally]:
        return {
            kind: self.of(
                [[e for e in each.errors if e.kind == kind] for each in self._comparisons]
            )
            for kind in ERROR_KINDS
        }
