"""A file's text, however it was saved."""

import gzip
import logging
import os
import re
import zlib
from collections.abc import Callable
from pathlib import Path

import chardet

from coref.errors import CorefsweepError, CorpusError

MAX_FILE_BYTES = 2**30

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
    try:
        content = _read_bytes(Path(path), max_bytes)
    except FileNotFoundError:
        raise error(f"{path} does not exist") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise error(f"{path} is a damaged or incomplete gzip file; copy it again") from None
    except OSError as cause:
        raise error(f"{path} cannot be read: {cause.strerror}") from None
    except ValueError as cause:
        raise error(f"{path}: {cause}") from None
    return decoded(content, path, error=error, warn=warn)


def decoded(
    content: bytes,
    path: str | os.PathLike[str],
    *,
    error: type[CorefsweepError] = CorpusError,
    warn: Callable[[str], None] | None = None,
) -> str:
    """The same for bytes that are in hand. `path` names them in messages."""
    try:
        text, encoding = _decode(content)
    except ValueError as cause:
        raise error(f"{path}: {cause}") from None
    if encoding not in _UNICODE and not text.isascii():
        guess = f"not Unicode, so read as {encoding}; if letters look wrong, save as UTF-8"
        if warn:
            warn(f"files that are {guess}")
        else:
            logger.warning("%s is %s", path, guess)
    # Joining files leaves each one's byte-order mark at the start of a line.
    return re.sub(r"\r\r\n|\r\n?", "\n", text).replace("\n\ufeff", "\n")


def _read_bytes(path: Path, max_bytes: int) -> bytes:
    too_large = ValueError(f"the file is over the limit of {max_bytes / 2**20:,.4g} MiB")
    if path.stat().st_size > max_bytes:
        raise too_large
    content = bytearray()
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        while block := stream.read(2**20):
            content += block
            if len(content) > max_bytes:
                raise too_large
    return bytes(content)


def _decode(content: bytes) -> tuple[str, str]:
    """The text, and its encoding."""
    guesses = chardet.detect_all(
        _FIRST_LETTERS.sub(b"", content, count=1),
        ignore_threshold=True,
        max_bytes=len(content) + 1,
        include_encodings=_UNICODE + _LEGACY,
        compat_names=False,
    )
    best = max(guesses, key=lambda one: one["confidence"] + _PRIOR.get(one["encoding"], 0))
    encoding = best["encoding"] or "utf-8"
    if "\0" in content.decode(encoding, "replace"):
        raise ValueError("this is a binary file, not text; unpack an archive, or save it as text")
    try:
        return content.decode(encoding), encoding
    except UnicodeDecodeError as cause:
        line = cause.object.count(b"\n", 0, cause.start) + 1
        raise ValueError(
            f"line {line} is not valid {cause.encoding.upper()}; save the file as UTF-8"
        ) from None
