"""A file's text, however it was saved."""

import codecs
import gzip
import os
import re
import zlib
from pathlib import Path

from coref.errors import CorefsweepError, CorpusError

MAX_FILE_BYTES = 2**30

# UTF-32 comes first because its little-endian mark starts with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_ARCHIVE = re.compile(rb"PK\x03\x04|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar[ \0]", re.DOTALL)


def read_text(
    path: str | os.PathLike[str],
    *,
    error: type[CorefsweepError] = CorpusError,
    max_bytes: int = MAX_FILE_BYTES,
) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252, gzipped or not. Lines end in a line feed.

    Raises `error`, naming the file, for anything else and for more than `max_bytes` unpacked.
    """
    try:
        text = _decode(_read_bytes(Path(path), max_bytes))
    except FileNotFoundError:
        raise error(f"{path} does not exist") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise error(f"{path} is a damaged or incomplete gzip file; copy it again") from None
    except OSError as cause:
        raise error(f"{path} cannot be read: {cause.strerror}") from None
    except ValueError as cause:
        raise error(f"{path}: {cause}") from None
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


def _decode(content: bytes) -> str:
    if _ARCHIVE.match(content):
        raise ValueError("this is an archive or an office file; unpack it, or save it as text")
    encoding = _encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as cause:
        if encoding != "utf-8" or _is_mostly_utf8(content):
            raise _undecodable(cause) from None
        try:
            text = content.decode("cp1252")
        except UnicodeDecodeError:
            raise _undecodable(cause) from None
    if "\0" in text:
        raise ValueError("this is a binary file, not text")
    return text


def _encoding(content: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows in the zero byte that accompanies each ASCII character.
    head = content[:4096]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if abs(even - odd) > len(head) / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _is_mostly_utf8(content: bytes) -> bool:
    """Whether this is damaged UTF-8, whose every accent Windows-1252 would silently garble."""
    valid = content.decode("utf-8", "ignore")
    invalid_bytes = len(content) - len(valid.encode())
    return len(valid) - len(valid.encode("ascii", "ignore")) >= invalid_bytes


def _undecodable(cause: UnicodeDecodeError) -> ValueError:
    line = cause.object.count(b"\n", 0, cause.start) + 1
    return ValueError(f"line {line} is not valid {cause.encoding.upper()}; save the file as UTF-8")
