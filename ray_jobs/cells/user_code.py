"""Finds the source of a user's strategy or recipe, to identify its cells and to send to actors."""

import ast
import hashlib
import importlib
import site
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path

from coref.errors import StrategyError
from coref.storage import digest
from ray_jobs.cells.inputs import Files, holds, unpack

MAX_SOURCE_BYTES = 10 * 2**20

_OWN_PACKAGES = {"analysis", "coref", "ray_jobs", "sweeps"}


@dataclass(frozen=True)
class UserCode:
    """A user's module, and the files beside it that it imports."""

    root: Path | None
    """The folder to import from, or None for a package that every node has installed."""
    files: Files

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the files' names and contents."""
        return digest({name: hashlib.sha256(code).hexdigest() for name, code in self.files.items()})

    @property
    def short_hash(self) -> str:
        """The form of the fingerprint that a cell's conditions hold."""
        return digest(self.fingerprint)[:16]

    def install(self) -> None:
        """Make the module importable: from its own folder if this node has it, or from a copy."""
        if self.root is None:
            return
        is_here = holds(self.root, self.files)
        folder = str(self.root if is_here else unpack(self.fingerprint, self.files))
        if folder not in sys.path:
            sys.path.insert(0, folder)
            importlib.invalidate_caches()


def code_condition(name: str) -> str:
    """The name of the condition that holds the `short_hash` of `module:name`."""
    return f"the source of {name}"


def find_code(module: str, folders: Sequence[Path]) -> UserCode | None:
    """Read a module's file, and those beside it that it imports, without running any.

    `folders` are searched before the import path. Returns None if the module is not found.
    """
    for root in (*folders, *(Path(entry).absolute() for entry in sys.path)):
        if _module_files(root, module):
            installed = str(root) in (*site.getsitepackages(), site.getusersitepackages())
            files = _reachable_files(root, module, within_package=installed)
            return UserCode(None if installed else root, files)
    return None


def _reachable_files(root: Path, module: str, *, within_package: bool) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    package = module.partition(".")[0]
    wanted = [module]
    while wanted:
        for path in _module_files(root, wanted.pop()):
            name = path.relative_to(root).as_posix()
            if name in files:
                continue
            files[name] = path.read_bytes()
            for imported in _imports(files[name], path.relative_to(root).parent.parts):
                top = imported.partition(".")[0]
                if top not in _OWN_PACKAGES and (top == package or not within_package):
                    wanted.append(imported)
    if sum(map(len, files.values())) > MAX_SOURCE_BYTES and not within_package:
        raise StrategyError(
            f"{module} and its imports from {root} are over {MAX_SOURCE_BYTES // 2**20} MiB; "
            "install them on every node as a package"
        )
    return files


def _module_files(root: Path, module: str) -> list[Path]:
    """The files that importing `module` from `root` runs, or none if it is not there."""
    files, search = [], [str(root)]
    for part in module.split("."):
        found = PathFinder.find_spec(part, search) if part.isidentifier() else None
        if found is None:
            return []
        if found.origin and found.origin.endswith(".py"):
            files.append(Path(found.origin))
        search = [str(Path(search[0], part))] if found.submodule_search_locations else []
    return files


def _imports(source: bytes, package: tuple[str, ...]) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            parts = (*base, node.module) if node.module else base
            yield ".".join(parts)
            yield from (".".join((*parts, alias.name)) for alias in node.names)
