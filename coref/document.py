"""The one document type.

The span convention, everywhere in corefsweep: `(start, end)` counts words from the start of the
document, and `end` is inclusive.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain

from coref.errors import CorpusError
from coref.storage import digest

Span = tuple[int, int]
Cluster = tuple[Span, ...]


def reading_key(span: Span) -> tuple[int, int]:
    """Reading order: by start, and the longer span first."""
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
        """Identifies the words, sentence breaks and speakers, whatever the id."""
        return digest(self.sentences, self.speakers)


@dataclass(frozen=True)
class Document(Text):
    """A text and its clusters. Clusters and their spans are kept sorted.

    >>> document = Document("d", [["Ann", "said", "she", "left"]], clusters=[[(2, 2), (0, 0)]])
    >>> document.clusters
    (((0, 0), (2, 2)),)
    """

    clusters: tuple[Cluster, ...] = ()
    original: object = field(default=None, compare=False, repr=False, kw_only=True)
    """What else its file held, such as other columns or the raw text, for writing it back."""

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
        """The same words with no way back to the clusters."""
        return Text(self.id, self.sentences, self.speakers)

    def without_singletons(self) -> "Document":
        return replace(self, clusters=tuple(c for c in self.clusters if len(c) > 1))
