"""The file being read: where errors point, and where every reader's documents are assembled.

Messages reach logs, so they give files, lines, offsets and counts, and never quote the file.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from coref.document import Document, Span
from coref.errors import CorpusError
from coref.formats.raw import language_code
from coref.formats.text import read_text

MAX_DOCUMENT_WORDS = 1_000_000

_SURROGATE = re.compile("[\\ud800-\\udfff]")
_LINE = re.compile(r"[^\n]+")

logger = logging.getLogger(__name__)


class UnknownFormatError(CorpusError):
    """A file is in none of the corpus formats, as opposed to being a damaged corpus."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: str | None = None
    """A name in `coref.formats.table.FORMATS`. Left out, each file is known by what it holds."""
    language: str | None = None
    """Whose rules divide raw text into sentences and words. Left out, each text's is detected."""
    role: Literal["key", "response", "text"] = "key"
    """What is wanted: gold clusters, a system's clusters, or the words alone."""

    def __post_init__(self) -> None:
        if self.language is not None:
            object.__setattr__(self, "language", language_code(self.language))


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
    options: ReadOptions = field(default_factory=ReadOptions)
    name: str = ""
    """Its path below the folder being read, or else its own name."""

    @cached_property
    def text(self) -> str:
        return read_text(self.path, warn=lambda kind: self.repairs.add(kind, str(self.path)))

    @cached_property
    def first_rows(self) -> list[str]:
        """Enough rows to tell formats apart."""
        return list(islice(self.rows(), 200))

    def rows(self) -> Iterator[str]:
        """The lines that are neither blank nor comments."""
        lines = (line[0] for line in _LINE.finditer(self.text))
        return (line for line in lines if line.strip() and not line.lstrip().startswith("#"))

    def error(self, line: int, cause: str) -> CorpusError:
        return CorpusError(f"{self.path}, line {line}: {cause}")

    def unread_annotation(self, line: int, cause: str) -> None:
        """Coreference that no reader understands must not pass for a document with no mentions."""
        if self.options.role == "text":
            return
        if not self.options.format:
            raise self.error(line, cause)
        self.repaired(line, f"annotation left unread ({cause})")

    def repaired(self, line: int, kind: str, count: int = 1) -> None:
        if count:
            self.repairs.add(kind, f"{self.path}, line {line}", count)

    def check_length(self, line: int, words: int) -> None:
        if words > MAX_DOCUMENT_WORDS:
            raise self.error(
                line, f"the document is over the limit of {MAX_DOCUMENT_WORDS:,} words; divide it"
            )

    def check_span(self, line: int, span: Span, words: int) -> None:
        if not 0 <= span[0] <= span[1] < words:
            raise self.error(
                line,
                f"the mention {list(span)} is not within the document's {words} words; "
                "offsets count words from 0, and the end is inclusive",
            )

    def document(
        self,
        line: int,
        id: str,
        sentences: Sequence[Sequence[str]],
        speakers: Sequence[str],
        clusters: Iterable[Iterable[Span]],
        original: object = None,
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
                self.check_span(line, span, length)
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
            original=original,
        )


def stem(path: Path) -> str:
    """A file's name without its extension, or its two if it is gzipped."""
    name = (Path(path.stem) if path.suffix.lower() == ".gz" else path).stem
    return name.encode(errors="replace").decode()
