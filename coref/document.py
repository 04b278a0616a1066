"""The types that every part shares: a text, a document with its clusters, and a predictor.

Everywhere in corefsweep, a span `(start, end)` counts words from the start of the document, and
`end` is inclusive.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain, groupby
from typing import Protocol, TypeVar

from coref.errors import CorpusError
from coref.storage import digest

Span = tuple[int, int]
Cluster = tuple[Span, ...]
AnyText = TypeVar("AnyText", bound="Text")


def reading_key(span: Span) -> tuple[int, int]:
    """The sort key of reading order: by start, and the longer span first."""
    return span[0], -span[1]


@dataclass(frozen=True)
class Text:
    """Words in sentences, with no annotation: all that a model or a strategy may see.

    `speakers` has one name for each sentence, `""` where nobody is named. It may be left out.
    """

    id: str
    sentences: tuple[tuple[str, ...], ...]
    speakers: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        given = tuple(self.sentences)
        if any(isinstance(each, str) for each in (*given, self.speakers or ())):
            raise CorpusError(
                f"document {self.id!r}: a sentence is a list of words, and the speakers a list of "
                "names. For raw strings, use `coref.load().predict`"
            )
        sentences = tuple(map(tuple, given))
        speakers = tuple(self.speakers) or ("",) * len(sentences)
        if len(speakers) != len(sentences):
            raise CorpusError(
                f"document {self.id!r} has {len(sentences)} sentences but {len(speakers)} speakers"
            )
        object.__setattr__(self, "sentences", sentences)
        object.__setattr__(self, "speakers", speakers)

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(chain.from_iterable(self.sentences))

    @cached_property
    def sentence_starts(self) -> tuple[int, ...]:
        """The offset of each sentence's first word, and then the number of words."""
        return (0, *accumulate(map(len, self.sentences)))

    @cached_property
    def text_hash(self) -> str:
        """A hash of the words, the sentence breaks and the speakers, but not of the id."""
        return digest(self.sentences, self.speakers)

    def sentence_of(self, word: int) -> int:
        """The number, from 0, of the sentence that holds the word at this offset."""
        return bisect_right(self.sentence_starts, word) - 1

    def excerpt(self, words: Sequence[int]) -> "Text":
        """The words at these ascending offsets, usually a range, in their sentences.

        >>> Text("d", [["Hi", "!"], ["Go", "on"]], ["Jo", "Al"]).excerpt(range(1, 3))
        Text(id='d', sentences=(('!',), ('Go',)), speakers=('Jo', 'Al'))
        """
        kept = {n: tuple(self.words[w] for w in own) for n, own in groupby(words, self.sentence_of)}
        return Text(self.id, tuple(kept.values()), tuple(self.speakers[n] for n in kept))


@dataclass(frozen=True)
class Document(Text):
    """A text and its clusters. Clusters and their spans are kept sorted.

    >>> document = Document("d", [["Ann", "said", "she", "left"]], clusters=[[(2, 2), (0, 0)]])
    >>> document.clusters
    (((0, 0), (2, 2)),)
    """

    clusters: tuple[Cluster, ...] = ()
    original: object = field(default=None, compare=False, repr=False, kw_only=True)
    """What else the document's file held, such as other columns or raw text, for writing back."""

    def __post_init__(self) -> None:
        super().__post_init__()
        clusters = (
            tuple(sorted((int(start), int(end)) for start, end in cluster))
            for cluster in self.clusters
        )
        object.__setattr__(self, "clusters", tuple(sorted(filter(None, clusters))))
        length = self.sentence_starts[-1]
        seen: set[Span] = set()
        for span in chain.from_iterable(self.clusters):
            if not 0 <= span[0] <= span[1] < length:
                raise CorpusError(f"document {self.id!r}: span {span} is not within {length} words")
            if span in seen:
                raise CorpusError(f"document {self.id!r}: span {span} is given twice")
            seen.add(span)

    @cached_property
    def text(self) -> Text:
        """The same words as a `Text`, which gives no way back to the clusters."""
        return Text(self.id, self.sentences, self.speakers)

    def excerpt(self, words: Sequence[int]) -> "Document":
        """Cut out some words, with the mentions among them and their part of any raw text."""
        text = super().excerpt(words)
        raw = self.original.excerpt(words) if isinstance(self.original, Text) else None
        clusters = clusters_within(self.clusters, words)
        return Document(self.id, text.sentences, text.speakers, clusters, original=raw)

    def without_singletons(self) -> "Document":
        return replace(self, clusters=tuple(c for c in self.clusters if len(c) > 1))


class Predictor(Protocol):
    """Anything that finds clusters, such as a model. Evaluation needs no more than this."""

    def predict(self, texts: Iterable[Text]) -> list[tuple[Cluster, ...]]:
        """The clusters of each text, singletons included."""
        ...


def clusters_within(clusters: Iterable[Cluster], words: Sequence[int]) -> tuple[Cluster, ...]:
    """Renumber the mentions that start and end on the words of an excerpt, and drop the others.

    >>> clusters_within([((0, 0), (5, 6)), ((7, 9),)], range(5, 8))
    (((0, 1),),)
    """
    new = {word: offset for offset, word in enumerate(words)}
    kept = (tuple((new[a], new[b]) for a, b in one if a in new and b in new) for one in clusters)
    return tuple(filter(None, kept))


def in_groups(texts: Iterable[AnyText], words: int) -> Iterator[list[AnyText]]:
    """Yield runs of consecutive texts, each of which ends once it has about this many words."""
    group, total = [], 0
    for text in texts:
        group.append(text)
        if (total := total + 1 + len(text.words)) >= words:
            yield group
            group, total = [], 0
    if group:
        yield group
