"""The file being read: where errors point, and where every reader's documents are assembled.

Messages reach logs, so they give files, lines, offsets and counts, and never quote the file.
"""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Literal

from coref.document import Document, Span
from coref.errors import CorpusError
from coref.formats import text as saved
from coref.formats.binary import BinaryKind, binary_kind
from coref.formats.raw import language_code

MAX_DOCUMENT_WORDS = 1_000_000

SURROGATE = re.compile("[\\ud800-\\udfff]")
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
    text_column: str | None = None
    """The name or the number of a table's column of text, or the key of a JSON object's text."""

    def __post_init__(self) -> None:
        if self.language is not None:
            object.__setattr__(self, "language", language_code(self.language))


class Repairs:
    """What reading had to drop or change, counted so that each kind makes one warning."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first_place: dict[str, str] = {}
        self.stranded = 0
        """The clusters that have one mention only because the others were dropped."""
        self.has_links = False
        """Whether an annotation tool's export has linked two mentions, in any file so far."""
        self.unlinked: CorpusError | None = None
        """Why to refuse those exports, if it never has."""

    def add(self, kind: str, place: str, count: int = 1) -> None:
        self._counts[kind] += count
        self._first_place.setdefault(kind, place)

    def check_links(self) -> None:
        """After the last document, refuse exports whose spans were never linked."""
        if self.unlinked and not self.has_links:
            raise self.unlinked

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
    content: bytes | None = field(default=None, repr=False)
    """Its bytes, if they are not to be read from `path`."""

    def open(self) -> AbstractContextManager[IO[bytes]]:
        return saved.open_bytes(self.path, self.content)

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """Its text a little at a time, with its own line ends. A stray byte is a `SURROGATE`."""
        if self._is_large:
            with self.open() as stream:
                yield io.TextIOWrapper(stream, self._encoding, "surrogateescape", newline="")
        else:
            yield io.StringIO(self._decoded, newline="")

    @cached_property
    def binary_kind(self) -> BinaryKind | None:
        with self.open() as stream:
            return binary_kind(stream, self.path)

    @cached_property
    def text(self) -> str:
        return saved.with_line_feeds(self._decoded)

    @cached_property
    def lines(self) -> list[str]:
        """For a file of rows. A carriage return within one row is removed, and ends no line."""
        lines = saved.with_line_feeds(self._decoded, "\r").removesuffix("\n").split("\n")
        return _without_returns(lines) if "\r" in self._decoded else lines

    @property
    def beginning(self) -> "InputFile":
        """The file if it is small. Otherwise its first lines, as a file whose repairs are lost."""
        return self._first_lines if self._is_large else self

    @cached_property
    def _first_lines(self) -> "InputFile":
        with replace(self, repairs=Repairs()).open_text() as stream:
            content = stream.read(saved.BLOCK_BYTES // 4).encode(errors="replace")
        return replace(self, repairs=Repairs(), content=content)

    @cached_property
    def _is_large(self) -> bool:
        with self.open() as stream:
            return len(stream.read(saved.BLOCK_BYTES + 1)) > saved.BLOCK_BYTES

    @cached_property
    def _encoding(self) -> str:
        """Of a large file, by its first block that is more than ASCII."""
        with self.open() as stream:
            blocks = iter(lambda: stream.read(saved.BLOCK_BYTES), b"")
            telling = next((one for one in blocks if not one.isascii() or b"\0" in one), b"")
            block = telling + stream.readline(saved.BLOCK_BYTES)
        encoding = saved.encoding_of(block) if block else "utf-8"
        if guess := saved.guess_about(encoding):
            self.repairs.add(f"files that are {guess}", str(self.path))
        return encoding

    @cached_property
    def _decoded(self) -> str:
        content = saved.read_bytes(self.path, self.content)
        return saved.decoded(
            content, self.path, warn=lambda kind: self.repairs.add(kind, str(self.path))
        )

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
        clusters: Iterable[Iterable[Span | None]],
        original: object = None,
    ) -> Document:
        """The document that starts at `line`, less its empty sentences and repeated spans.

        In `clusters`, None stands for a mention that the reader dropped.
        """
        length = sum(map(len, sentences))
        self.check_length(line, length)
        if SURROGATE.search("".join(chain([id], speakers, *sentences))):
            raise self.error(line, "the text holds half of a Unicode surrogate pair")
        seen: set[Span] = set()
        distinct: list[tuple[Span, ...]] = []
        for cluster in map(list, clusters):
            kept = []
            for span in filter(None, cluster):
                self.check_span(line, span, length)
                if span in seen:
                    self.repaired(line, "repeated mentions, kept in their first cluster only")
                else:
                    seen.add(span)
                    kept.append(span)
            distinct.append(tuple(kept))
            self.repairs.stranded += len(kept) == 1 and len(set(cluster)) > 1
        filled = [index for index, sentence in enumerate(sentences) if sentence]
        return Document(
            id,
            tuple(tuple(sentences[index]) for index in filled),
            tuple(speakers[index] for index in filled),
            tuple(distinct),
            original=original,
        )


def _without_returns(lines: list[str]) -> list[str]:
    """A line with carriage returns is several rows only if it has too many columns for one."""

    def width(line: str) -> int:
        return line.count("\t") or (0 if line.startswith("#") else len(line.split()))

    widest = max((width(line) for line in lines if "\r" not in line), default=-1)
    rows: list[str] = []
    for line in lines:
        if "\r" in line and width(joined := line.replace("\r", "")) <= widest:
            rows.append(line.replace("\r", "_") if "\t\r\t" in line else joined)
        else:
            rows += line.removesuffix("\r").split("\r")
    return rows


def stem(path: Path) -> str:
    """A file's name without its extension, or its two if it is gzipped."""
    name = (Path(path.stem) if path.suffix.lower() == ".gz" else path).stem
    return name.encode(errors="replace").decode()
