"""A corpus's errors by kind and by type of mention, with examples, as plain data."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, zip_longest
from typing import Any, NamedTuple, Self, TypeVar

from coref.document import Document, Predictor, Span, Text
from coref.error_analysis.comparison import Comparison, Error, Tallies
from coref.error_analysis.kinds import BOUNDARY, ERROR_KINDS, EXTRA, MERGED
from coref.error_analysis.mention_types import MENTION_TYPES, MentionTypes

T = TypeVar("T")

CONTEXT_WORDS = 7


@dataclass(frozen=True)
class Snippet:
    """A span's words, and a few on each side."""

    span: Span
    before: str
    text: str
    after: str

    @classmethod
    def of(cls, text: Text, span: Span) -> "Snippet":
        """Quote a span of a text.

        >>> Snippet.of(Text("", [["Ann", "said", "she", "left"]]), (2, 2))
        Snippet(span=(2, 2), before='Ann said', text='she', after='left')
        """
        start, end = span[0], span[1] + 1
        cuts = (max(0, start - CONTEXT_WORDS), start), (start, end), (end, end + CONTEXT_WORDS)
        return cls(span, *(" ".join(text.words[first:last]) for first, last in cuts))


def in_turns(items: Iterable[T], group: Callable[[T], Hashable]) -> list[T]:
    """The first of each group, then the second of each, and so on.

    >>> in_turns(["a1", "a2", "a3", "b1"], lambda item: item[0])
    ['a1', 'b1', 'a2', 'a3']
    """
    groups = defaultdict(list)
    for item in items:
        groups[group(item)].append(item)
    return [item for item in chain(*zip_longest(*groups.values())) if item is not None]


class _Found(NamedTuple):
    document: int
    error: Error
    shown: Span
    """The error's most telling mention, whose type is the error's."""
    type: str


class ErrorAnalysis:
    """The errors of each response against its key. A missing response has no mentions."""

    def __init__(self, pairs: Sequence[tuple[Document, Document | None]], singletons: bool) -> None:
        self._keys = [key for key, _ in pairs]
        self._responses = [response or Document(key.id, key.sentences) for key, response in pairs]
        self._types = list(map(MentionTypes, self._keys))
        self._comparisons = [
            Comparison(key.words, key.clusters, response.clusters, singletons)
            for key, response in zip(self._keys, self._responses, strict=True)
        ]
        self._tallies = Tallies(self._comparisons, map(Comparison.counts, self._comparisons))
        self._found = list(self._typed())

    @classmethod
    def of(cls, predictor: Predictor, keys: Sequence[Document], singletons: bool) -> Self:
        """Analyse what a predictor finds in the texts of gold documents."""
        pairs = zip(keys, predictor.predict([key.text for key in keys]), strict=True)
        return cls([(key, replace(key, clusters=found)) for key, found in pairs], singletons)

    def summary(self, examples: int | None) -> dict[str, Any]:
        """The count, cost and examples of each kind of error. With `examples=None`, all of them."""
        kinds = {}
        for kind, found in self._by_kind(self._found).items():
            by_type = {
                name: self._tally([one for one in found if one.type == name])
                for name in MENTION_TYPES
            }
            shown = self._examples(found, examples)
            kinds[kind] = {**self._tally(found), "by_type": by_type, "examples": shown}
        return {
            "conll_f1": self._tallies.f1,
            "documents": len(self._keys),
            "key_mentions": sum(len(each.key) for each in self._comparisons),
            "response_mentions": sum(len(each.response) for each in self._comparisons),
            "kinds": kinds,
        }

    def right_in(self, other: "ErrorAnalysis", examples: int | None) -> dict[str, Any]:
        """By kind, those of these errors that another response to the same keys gets right."""
        right = [
            one for one in self._found if other._comparisons[one.document].has_right(one.error)
        ]
        return {
            kind: {"count": len(found), "examples": self._examples(found, examples)}
            for kind, found in self._by_kind(right).items()
        }

    def _typed(self) -> Iterator[_Found]:
        for number, comparison in enumerate(self._comparisons):
            of_response = MentionTypes(self._responses[number])
            for error in comparison.errors:
                types = of_response if error.kind == EXTRA else self._types[number]
                shown = types.most_telling(error.mentions)
                yield _Found(number, error, shown, types(shown))

    @staticmethod
    def _by_kind(found: Sequence[_Found]) -> dict[str, list[_Found]]:
        return {kind: [one for one in found if one.error.kind == kind] for kind in ERROR_KINDS}

    def _tally(self, found: Sequence[_Found]) -> dict[str, float]:
        errors: list[list[Error]] = [[] for _ in self._keys]
        for one in found:
            errors[one.document].append(one.error)
        tally = self._tallies.of(errors)
        return {"count": tally.errors, "f1_cost": tally.f1_cost}

    def _examples(self, found: Sequence[_Found], limit: int | None) -> list[dict[str, Any]]:
        """Examples of the largest errors, from each document and each type of mention in turn."""
        by_size = sorted(found, key=lambda one: -len(one.error.mentions))
        varied = in_turns(in_turns(by_size, lambda one: one.document), lambda one: one.type)
        return [self._example(one) for one in varied[:limit]]

    def _example(self, one: _Found) -> dict[str, Any]:
        key, response, error = self._keys[one.document], self._responses[one.document], one.error
        types, comparison = self._types[one.document], self._comparisons[one.document]
        example = {
            "document": key.id,
            "type": one.type,
            **asdict(Snippet.of(response if error.kind == EXTRA else key, one.shown)),
        }
        if error.kind == BOUNDARY:
            example["response"] = asdict(Snippet.of(response, error.others[0]))
        elif error.others:
            link = "merged_with" if error.kind == MERGED else "split_from"
            example["mentions"] = len(error.mentions)
            example[link] = asdict(Snippet.of(key, types.most_telling(error.others)))
        if error.kind != EXTRA:
            name = types.most_telling(comparison.entity_of(one.shown))
            example["entity"] = Snippet.of(key, name).text
        return example
