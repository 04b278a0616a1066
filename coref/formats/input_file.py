"""A file being read: its bytes and its text, its errors and repairs, and its documents' checks.

Messages reach logs, so they give files, lines, offsets and counts, and never quote the file.
"""

import gzip
import io
import logging
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Literal, cast

import chardet

from coref.document import Document, Span
from coref.errors import CorefsweepError, CorpusError
from coref.formats.language import language_code

BinaryKind = Literal["Excel", "Parquet", "PDF", "Word"]

MAX_FILE_BYTES = 2**30
MAX_DOCUMENT_WORDS = 1_000_000
SURROGATE = re.compile("[\\ud800-\\udfff]")

_BLOCK_BYTES = 2**20
_UNICODE = [
    "utf-8",
    "utf-8-sig",
    *(f"utf-{n}{end}" for n in (16, 32) for end in ("", "-le", "-be")),
]
_CODE_PAGES = [
    *("cp1252", "cp1250", "iso8859-2", "cp1251", "koi8-r", "cp1253", "cp1255"),
    *("gb18030", "big5", "cp932"),
]
_OFFICE_MEMBERS: dict[str, BinaryKind] = {"xl/workbook": "Excel", "word/document": "Word"}
_LINE = re.compile(r"[^\n]+")

logger = logging.getLogger(__name__)


class UnknownFormatError(CorpusError):
    """A file is in none of the corpus formats, as opposed to being a damaged corpus."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the user said about the files to read."""

    format: str | None = None
    """A name in `registry.FORMATS`. Left out, each file's format is recognised from its content."""
    language: str | None = None
    """The language whose rules tokenise raw text. Left out, each text's is detected."""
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
        """The number of clusters that are singletons only because mentions were dropped."""
        self.has_links = False
        """Whether an annotation tool's export has linked two mentions, in any file so far."""
        self.unlinked: CorpusError | None = None
        """The error to raise if no export ever does."""

    def add(self, kind: str, place: str, count: int = 1) -> None:
        """Count repairs of one kind, and remember where the first was."""
        self._counts[kind] += count
        self._first_place.setdefault(kind, place)

    def check_links(self) -> None:
        """After the last document, raise if an export's spans were never linked."""
        if self.unlinked and not self.has_links:
            raise self.unlinked

    def warn(self) -> None:
        """Log one warning for each kind of repair."""
        for kind, count in self._counts.items():
            logger.warning("%s: %s (first at %s)", kind, f"{count:,}", self._first_place[kind])


@dataclass(frozen=True)
class InputFile:
    """What every format's reader is given. A file that cannot be read raises CorpusError."""

    path: Path
    repairs: Repairs = field(default_factory=Repairs)
    options: ReadOptions = field(default_factory=ReadOptions)
    name: str = ""
    """The path below the folder being read, or else the file's own name."""
    content: bytes | None = field(default=None, repr=False)
    """The bytes, if they are not to be read from `path`."""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the file's bytes as a stream, unpacked if they are gzipped."""
        try:
            given = None if self.content is None else cast(io.RawIOBase, io.BytesIO(self.content))
            with io.BufferedReader(given or io.FileIO(self.path)) as stream:
                is_packed = stream.peek(2)[:2] == b"\x1f\x8b"
                yield (
                    cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb"))
                    if is_packed
                    else stream
                )
        except FileNotFoundError:
            raise CorpusError(f"{self.path} does not exist") from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            cause = "is a damaged or incomplete gzip file; copy it again"
            raise CorpusError(f"{self.path} {cause}") from None
        except OSError as error:
            raise CorpusError(f"{self.path} cannot be read: {error.strerror}") from None
        except ValueError as error:
            raise CorpusError(f"{self.path}: {error}") from None

    def read_bytes(self, max_bytes: int = MAX_FILE_BYTES) -> bytes:
        """Read the whole file, unpacked. More than `max_bytes` is an error."""
        whole = bytearray()
        with self.open() as stream:
            while block := stream.read(_BLOCK_BYTES):
                whole += block
                if len(whole) > max_bytes:
                    raise ValueError(f"the file is over the limit of {max_bytes / 2**20:,.4g} MiB")
        return bytes(whole)

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """Open the text as a stream, with its own line ends. A stray byte is a `SURROGATE`."""
        with self.open() as stream:
            yield io.TextIOWrapper(stream, self._encoding, "surrogateescape", newline="")

    @cached_property
    def text(self) -> str:
        """The whole text, with every line ending in a line feed."""
        return with_line_feeds(self._decoded)

    @cached_property
    def lines(self) -> list[str]:
        """The lines of a file of rows. A carriage return inside a row is removed."""
        lines = with_line_feeds(self._decoded, "\r").removesuffix("\n").split("\n")
        return _without_returns(lines) if "\r" in self._decoded else lines

    @property
    def beginning(self) -> "InputFile":
        """The file itself if it is small, or else a file of its first lines."""
        with self.open() as stream:
            if len(stream.read(_BLOCK_BYTES + 1)) <= _BLOCK_BYTES:
                return self
        with self.open_text() as text:
            return replace(self, content=text.read(_BLOCK_BYTES // 4).encode(errors="replace"))

    @cached_property
    def binary_kind(self) -> BinaryKind | None:
        """Which binary format of text this is, by its first bytes. None for any other file."""
        with self.open() as stream:
            start = stream.read(8)
            if start.startswith(b"%PDF-"):
                return "PDF"
            if start.startswith(b"PAR1\x15"):
                return "Parquet"
            if start.startswith(b"\xd0\xcf\x11\xe0") and self.path.suffix.lower() == ".xls":
                return "Excel"
            if start.startswith(b"PK\x03\x04"):
                with suppress(zipfile.BadZipFile), zipfile.ZipFile(stream) as archive:
                    members = (name.partition(".")[0] for name in archive.namelist())
                    return next(filter(None, map(_OFFICE_MEMBERS.get, members)), None)
        return None

    @cached_property
    def _encoding(self) -> str:
        with self.open() as stream:
            # A table may be too large to hold, and its blocks of plain ASCII tell nothing.
            blocks = iter(lambda: stream.read(_BLOCK_BYTES), b"")
            sample = next((block for block in blocks if not block.isascii() or 0 in block), b"")
            sample += stream.readline(_BLOCK_BYTES)
        # A code page would garble every accent of UTF-8 that has a stray byte, so that is refused.
        accents = re.sub(r"[\0-\x7f]+", "", sample.decode("utf-8", "replace"))
        allowed = _UNICODE + _CODE_PAGES * (2 * accents.count("\ufffd") > len(accents))
        found = chardet.detect(
            sample,
            max_bytes=2 * _BLOCK_BYTES,
            include_encodings=allowed,
            no_match_encoding="utf-8",
            compat_names=False,
        )
        encoding = found["encoding"] or "utf-8"
        if not encoding.startswith("utf"):
            kind = f"files that are not Unicode, so read as {encoding}"
            self.repairs.add(f"{kind}; if letters look wrong, save as UTF-8", str(self.path))
        return encoding

    @cached_property
    def _decoded(self) -> str:
        content = self.read_bytes()
        if "\0" in content.decode(self._encoding, "replace"):
            cause = "this is a binary file, not text; unpack an archive, or save it as text"
            raise CorpusError(f"{self.path}: {cause}")
        try:
            return content.decode(self._encoding)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            cause = f"line {line} is not valid {error.encoding.upper()}; save the file as UTF-8"
            raise CorpusError(f"{self.path}: {cause}") from None

    @cached_property
    def first_rows(self) -> list[str]:
        """The first of `rows`: enough to tell formats apart."""
        return list(islice(self.rows(), 200))

    def rows(self) -> Iterator[str]:
        """The lines that are neither blank nor comments."""
        lines = (line[0] for line in _LINE.finditer(self.text))
        return (line for line in lines if line.strip() and not line.lstrip().startswith("#"))

    def error(self, line: int, cause: str) -> CorpusError:
        """An error to raise, which names this file and a line."""
        return CorpusError(f"{self.path}, line {line}: {cause}")

    def unread_annotation(self, line: int, cause: str) -> None:
        """Report coreference that no reader understands: an error, unless the format was named."""
        if self.options.role == "text":
            return
        if not self.options.format:
            raise self.error(line, cause)
        self.repaired(line, f"annotation left unread ({cause})")

    def repaired(self, line: int, kind: str, count: int = 1) -> None:
        """Count repairs made at a line."""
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
        """Check and assemble the document at `line`, less empty sentences and repeated spans.

        `speakers` may be empty. In `clusters`, None stands for a mention that the reader dropped.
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
            tuple(speakers[index] for index in filled if speakers),
            tuple(distinct),
            original=original,
        )


def read_text(
    path: str | os.PathLike[str],
    *,
    error: type[CorefsweepError] = CorpusError,
    max_bytes: int = MAX_FILE_BYTES,
) -> str:
    """Read any text file, in Unicode or a common code page, gzipped or not.

    A code page gets a warning. Anything else, or more than `max_bytes` unpacked, raises `error`.
    """
    try:
        file = InputFile(Path(path), content=InputFile(Path(path)).read_bytes(max_bytes))
        text = file.text
    except CorpusError as cause:
        raise error(str(cause)) from None
    file.repairs.warn()
    return text


def with_line_feeds(text: str, lone_return: str = "\n") -> str:
    """End every line in a line feed. A carriage return by itself becomes `lone_return`."""
    # Joining files leaves each one's byte-order mark at the start of a line.
    return re.sub(r"\r\r?\n", "\n", text).replace("\r", lone_return).replace("\n\ufeff", "\n")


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
