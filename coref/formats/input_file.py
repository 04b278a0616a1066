"""The file being read: where errors point, and where every reader's documents are assembled.

Messages reach logs, so they give files, lines, offsets and counts, and never quote the file.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from coref.document import Document, Span
from coref.errors import CorpusError

MAX_DOCUMENT_WORDS = 1_000_000

_SURROGATE = re.compile("[\\ud800-\\udfff]")

logger = logging.getLogger(__name__)


class UnknownFormatError(CorpusError):
    """A file is in none of the corpus formats, as opposed to being a damaged corpus."""


class Repairs:
    """What reading had to drop or change, counted so that each kind makes one warning."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first_place: dict[str, str] = {}

    def add(self, kind: str, place: str, count: int = 1) -> None:
        self._counts[kind] += count
        self._first_place.setdefault(kind, place)

    def warn(self) -> None:
        for kind, count in self._counts.items():
            logger.warning("%s: %s (first at %s)", kind, f"{count:,}", self._first_place[kind])


@dataclass(frozen=True)
class InputFile:
    path: Path
    repairs: Repairs
    predicted: bool = False
    """Take a system's clusters from a file that holds them beside the gold ones."""

    def error(self, line: int, cause: str) -> CorpusError:
        return CorpusError(f"{self.path}, line {line}: {cause}")

    def repaired(self, line: int, kind: str, count: int = 1) -> None:
        if count:
            self.repairs.add(kind, f"{self.path}, line {line}", count)

    def check_length(self, line: int, words: int) -> None:
        if words > MAX_DOCUMENT_WORDS:
            raise self.error(
                line, f"the document is over the limit of {MAX_DOCUMENT_WORDS:,} words; divide it"
            )

    def document(
        self,
        line: int,
        id: str,
        sentences: Sequence[Sequence[str]],
        speakers: Sequence[str],
        clusters: Iterable[Iterable[Span]],
    ) -> Document:
        """The document that starts at `line`, less its empty sentences and repeated spans."""
        length = sum(map(len, sentences))
        self.check_length(line, length)
        if _SURROGATE.search("".join(chain([id], speakers, *sentences))):
            raise self.error(line, "the text holds half of a Unicode surrogate pair")
        seen: set[Span] = set()
        distinct: list[tuple[Span, ...]] = []
        for cluster in clusters:
            kept = []
            for span in cluster:
                if not 0 <= span[0] <= span[1] < length:
                    raise self.error(
                        line,
                        f"the mention {list(span)} is not within the document's {length} words; "
                        "offsets count words from 0, and the end is inclusive",
                    )
                if span in seen:
                    self.repaired(line, "repeated mentions, kept in their first cluster only")
                else:
                    seen.add(span)
                    kept.append(span)
            distinct.append(tuple(kept))
        filled = [index for index, sentence in enumerate(sentences) if sentence]
        return Document(
            id,
            tuple(tuple(sentences[index]) for index in filled),
            tuple(speakers[index] for index in filled),
            tuple(distinct),
        )
