"""A published corpus's files: their table of checksums, and fetching them by it."""

import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from coref.errors import CorpusError
from coref.storage import file_sha256, home, make_private_folder

_PARALLEL_DOWNLOADS = 8
_RETRIES = 5
_TIMEOUT_SECONDS = 30

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PinnedFile:
    """A file's path below a corpus's address, and what it must hold."""

    path: str
    size: int
    sha256: str

    def is_intact(self, root: Path) -> bool:
        try:
            return file_sha256(root / self.path) == self.sha256
        except OSError:
            return False


def local_folder(folder: str) -> Path:
    """Where a corpus's files are, or will be. A home's `corpora` folder can serve as a mirror."""
    return (_mirror() or home() / "corpora") / folder


def fetch(folder: str, address: str, files: Sequence[PinnedFile], notice: str) -> Path:
    """Return the folder that holds `files`, intact. `notice` is logged before any download."""
    root = local_folder(folder)
    wanted = [file for file in files if not file.is_intact(root)]
    if wanted and _mirror():
        path = root / wanted[0].path
        cause = "has the wrong checksum" if os.access(path, os.R_OK) else "is missing"
        raise CorpusError(
            f"{path} {cause}; copy it from {address}/{wanted[0].path}, "
            "or unset COREFSWEEP_MIRROR to download the corpus"
        )
    if wanted:
        megabytes = sum(file.size for file in wanted) / 1e6
        logger.info("%s\nDownloading %.1f MB to %s", notice, megabytes, root)
        executor = ThreadPoolExecutor(_PARALLEL_DOWNLOADS)
        try:
            list(executor.map(lambda file: _download(address, file, root), wanted))
        finally:
            executor.shutdown(cancel_futures=True)
    return root


def _mirror() -> Path | None:
    folder = os.environ.get("COREFSWEEP_MIRROR")
    return Path(folder).expanduser().absolute() if folder else None


def _download(address: str, file: PinnedFile, root: Path) -> None:
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    url, target = f"{address}/{file.path}", root / file.path
    offline = "or set COREFSWEEP_MIRROR to a folder that holds the corpora"
    try:
        make_private_folder(target.parent)
        pooch.retrieve(url, f"sha256:{file.sha256}", target.name, target.parent, downloader=_save)
    except requests.RequestException as error:
        response = error.response
        cause = "the connection failed" if response is None else f"HTTP {response.status_code}"
        raise CorpusError(
            f"cannot download {url}: {cause}. The same command resumes, with the files that have "
            f"arrived; check the network, {offline}"
        ) from None
    except ValueError:
        raise CorpusError(
            f"{url} arrived with the wrong checksum, and was discarded; try again, {offline}"
        ) from None
    except OSError as error:
        raise CorpusError(
            f"cannot write {target}: {error.strerror or 'permission denied'}; "
            "set COREFSWEEP_HOME to a writable folder"
        ) from None


def _save(url: str, path: str, _pooch: object) -> None:
    """A downloader for pooch that asks a busy server again, after the pause that it names."""
    from requests import Session
    from requests.adapters import HTTPAdapter, Retry

    busy = [429, *range(500, 600)]
    retry = Retry(
        _RETRIES, connect=0, status_forcelist=busy, backoff_factor=1, raise_on_status=False
    )
    with Session() as session, Path(path).open("wb") as file:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        response = session.get(url, stream=True, timeout=_TIMEOUT_SECONDS)
        response.raise_for_status()
        file.writelines(response.iter_content(2**16))


def read_pins(table: Path) -> list[PinnedFile]:
    """Read a table that has a line for each file, with its path, size and SHA-256."""
    if not table.exists():
        raise CorpusError(
            f"{table.stem} has no checksums; run `corefsweep corpus pin {table.stem} FOLDER`"
        )
    rows = (line.split("\t") for line in table.read_text(encoding="utf-8").splitlines())
    return [PinnedFile(path, int(size), sha256) for path, size, sha256 in rows]


def write_pins(table: Path, root: Path, patterns: Sequence[str]) -> None:
    """Write the table of the files below `root` that match. Each pattern must match a file."""
    paths: set[Path] = set()
    for pattern in patterns:
        if not (matched := {path for path in root.glob(pattern) if path.is_file()}):
            raise CorpusError(f"{root} has no file {pattern}; give a copy of the corpus's address")
        paths |= matched
    try:
        rows = (
            f"{path.relative_to(root).as_posix()}\t{path.stat().st_size}\t{file_sha256(path)}\n"
            for path in sorted(paths)
        )
        table.write_text("".join(rows), encoding="utf-8")
    except OSError as error:
        raise CorpusError(f"cannot pin {table.stem}: {error.filename}: {error.strerror}") from None
