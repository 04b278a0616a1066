"""A file's text, however it was saved."""

import gzip
import io
import logging
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import chardet

from coref.errors import CorefsweepError, CorpusError

MAX_FILE_BYTES = 2**30
BLOCK_BYTES = 2**20

_UNICODE = ["ascii", "utf-8", "utf-8-sig"] + [
    f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")
]
_LEGACY = [
    *("cp1252", "cp1250", "iso8859-2", "cp1251", "koi8-r", "cp1253", "cp1255"),
    *("gb18030", "big5", "cp932"),
]
_PRIOR: dict[str | None, float] = {"cp1252": 0.05}
"""A few accents fit many code pages about equally well, and this one is by far the commonest."""
_FIRST_LETTERS = re.compile(rb"\A(?:[A-Za-z]{2})+")
"""They say nothing of the encoding, and chardet takes a note that starts with BMI for a bitmap."""

logger = logging.getLogger(__name__)


def read_text(
    path: str | os.PathLike[str],
    *,
    error: type[CorefsweepError] = CorpusError,
    max_bytes: int = MAX_FILE_BYTES,
    warn: Callable[[str], None] | None = None,
) -> str:
    """Decode Unicode or a common code page, gzipped or not. Lines end in a line feed.

    Raises `error`, naming the file, for anything else and for more than `max_bytes` unpacked.
    A code page can only be guessed, so it gets a warning, through `warn` if that is given.
    """
    content = read_bytes(path, error=error, max_bytes=max_bytes)
    return with_line_feeds(decoded(content, path, error=error, warn=warn))


@contextmanager
def open_bytes(
    path: str | os.PathLike[str],
    content: bytes | None = None,
    error: type[CorefsweepError] = CorpusError,
) -> Iterator[IO[bytes]]:
    """The file at `path`, or else `content`, unpacked if gzipped. A failure raises `error`."""
    try:
        with Path(path).open("rb") if content is None else _buffered(content) as file:
            is_packed = file.peek(2)[:2] == b"\x1f\x8b"
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb")) if is_packed else file
    except FileNotFoundError:
        raise error(f"{path} does not exist") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise error(f"{path} is a damaged or incomplete gzip file; copy it again") from None
    except OSError as cause:
        raise error(f"{path} cannot be read: {cause.strerror}") from None
    except ValueError as cause:
        raise error(f"{path}: {cause}") from None


def read_bytes(
    path: str | os.PathLike[str],
    content: bytes | None = None,
    *,
    error: type[CorefsweepError] = CorpusError,
    max_bytes: int = MAX_FILE_BYTES,
) -> bytes:
    """All that `open_bytes` gives. More than `max_bytes` is an error."""
    whole = bytearray()
    with open_bytes(path, content, error) as stream:
        while block := stream.read(BLOCK_BYTES):
            whole += block
            if len(whole) > max_bytes:
                raise ValueError(f"the file is over the limit of {max_bytes / 2**20:,.4g} MiB")
    return bytes(whole)


def decoded(
    content: bytes,
    path: str | os.PathLike[str],
    *,
    error: type[CorefsweepError] = CorpusError,
    warn: Callable[[str], None] | None = None,
) -> str:
    """The text of these bytes, with its own line ends. `path` names them in messages."""
    encoding = encoding_of(content)
    if "\0" in content.decode(encoding, "replace"):
        raise error(
            f"{path}: this is a binary file, not text; unpack an archive, or save it as text"
        )
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as cause:
        line = cause.object.count(b"\n", 0, cause.start) + 1
        raise error(
            f"{path}: line {line} is not valid {cause.encoding.upper()}; save the file as UTF-8"
        ) from None
    if not text.isascii() and (guess := guess_about(encoding)):
        if warn:
            warn(f"files that are {guess}")
        else:
            logger.warning("%s is %s", path, guess)
    return text


def with_line_feeds(text: str, lone_return: str = "\n") -> str:
    """Every line ends in a line feed. A carriage return before none becomes `lone_return`."""
    # Joining files leaves each one's byte-order mark at the start of a line.
    return re.sub(r"\r\r?\n", "\n", text).replace("\r", lone_return).replace("\n\ufeff", "\n")


def encoding_of(content: bytes) -> str:
    """UTF-8 with a few stray bytes is still UTF-8, since a code page would garble the rest."""
    guesses = chardet.detect_all(
        _FIRST_LETTERS.sub(b"", content, count=1),
        ignore_threshold=True,
        max_bytes=len(content) + 1,
        include_encodings=_UNICODE + _LEGACY,
        compat_names=False,
    )
    best = max(guesses, key=lambda one: one["confidence"] + _PRIOR.get(one["encoding"], 0))
    encoding = best["encoding"] or "utf-8"
    if encoding in _LEGACY:
        others = re.sub(r"[\0-\x7f]+", "", content.decode("utf-8", "replace"))
        return "utf-8" if 2 * others.count("\ufffd") <= len(others) else encoding
    return encoding


def guess_about(encoding: str) -> str | None:
    """What to warn of, if the encoding is a code page."""
    warning = f"not Unicode, so read as {encoding}; if letters look wrong, save as UTF-8"
    return warning if encoding in _LEGACY else None


def _buffered(content: bytes) -> io.BufferedReader:
    return io.BufferedReader(cast(io.RawIOBase, io.BytesIO(content)))
