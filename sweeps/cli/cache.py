"""`corefsweep cache`: see, check and prune what has been computed once and kept."""

import time
from collections.abc import Sequence
from contextlib import suppress

from cyclopts import App
from rich.filesize import decimal

from coref.cache import KINDS, CachedFile, cache_folder, cached_files, is_damaged
from coref.errors import SettingsError
from coref.parameters import unknown
from sweeps.terminal import columns

app = App(name="cache", help="Show, check and prune what has been computed once and kept.")

_DAY = 24 * 3600


@app.default
def show() -> None:
    """Show the size of each kind of entry."""
    rows = [("kind", "holds", "entries", "size", "last used")]
    for kind, holds in KINDS.items():
        if found := list(cached_files([kind])):
            day = time.strftime("%Y-%m-%d", time.localtime(max(each.last_used for each in found)))
            rows.append((kind, holds, f"{len(found):,}", _size(found), day))
    print(
        f"{cache_folder()}\n{columns(rows, left=2)}" if rows[1:] else f"{cache_folder()} is empty"
    )


@app.command
def check() -> None:
    """Read every entry, and remove those that are damaged. A sweep checks the ones that it uses.

    Example: `corefsweep cache check`
    """
    whole, damaged = [], []
    for entry in cached_files(KINDS):
        with suppress(FileNotFoundError):
            if entry.is_unfinished:
                continue
            if is_damaged(entry.path):
                entry.remove()
                damaged.append(entry)
                print(f"damaged, and removed: {entry.path}")
            else:
                whole.append(entry)
    print(f"{_amount(whole)} whole, {len(damaged):,} damaged")


@app.command
def prune(kinds: list[str] | None = None, /, *, days: float = 30, dry_run: bool = False) -> None:
    """Remove entries that have not been used lately. They are computed again when needed.

    Example: `corefsweep cache prune shortlists --days 7`

    Parameters
    ----------
    kinds
        As `corefsweep cache` lists them. Left out, all but `models`, without which the cells that
        started from them cannot be rebuilt, and `answers`, which may have been paid for.
    days
        Keep what was used within this many days. 0 keeps nothing.
    dry_run
        Say how much would go, and stop.
    """
    for kind in kinds or ():
        if kind not in KINDS:
            raise SettingsError(unknown("kind of entry", kind, KINDS, plugs_in=False))
    if not days >= 0:
        raise SettingsError(f"--days must be at least 0, not {days:g}")
    now = time.time()
    chosen = dict.fromkeys(kinds or KINDS.keys() - {"models", "answers"})
    old = [
        entry
        for entry in cached_files(chosen)
        # A running sweep would fail if a file went while it was writing it.
        if now - entry.last_used >= _DAY * (1 if entry.is_unfinished else days)
    ]
    for entry in [] if dry_run else old:
        entry.remove()
    print(f"{'would remove' if dry_run else 'removed'} {_amount(old)}")


def _size(found: Sequence[CachedFile]) -> str:
    return decimal(sum(entry.size for entry in found))


def _amount(found: Sequence[CachedFile]) -> str:
    return f"{len(found):,} {'entry' if len(found) == 1 else 'entries'} ({_size(found)})"
