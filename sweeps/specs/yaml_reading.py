"""Reads a spec's YAML as plain mappings, lists and strings, with the line of each value.

Scalars stay strings, and the spec's fields convert them. A YAML loader, even of version 1.2, would
read the name `007` as 7 and the ambiguous `1.000` as 1. It would also miss that `k` and `K` are one
key, and set no limit on what aliases expand to.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from coref.errors import SettingsError
from coref.formats import read_text

MAX_BYTES = 256 * 2**10
MAX_DEPTH = 20
MAX_VALUES = 20_000
"""The most values in a spec, counted with every alias written out."""

Location = tuple[str | int, ...]

_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class YamlFile:
    """A file's mapping, and the line number of each value by its path of keys and positions."""

    values: dict[str, Any]
    lines: dict[Location, int]

    def line(self, location: Location) -> int | None:
        """The line of the value, or else of the nearest thing that holds it."""
        found: Location = ()
        for part in location:
            if (*found, part) in self.lines:  # A lone value stands for a list, and has no position.
                found = (*found, part)
        return self.lines.get(found)


def read_yaml(path: Path, aliases: dict[str, str] | None = None) -> YamlFile:
    """Read the file's one mapping, or raise `SettingsError` with the line at fault.

    Keys come back in snake_case. Those at the top level are renamed by `aliases`.
    """
    text = read_text(path, error=SettingsError, max_bytes=MAX_BYTES).replace("\u00a0", " ")
    builder = _Builder(path, aliases or {})
    try:
        builder.check_depth(text)
        documents = [node for node in yaml.compose_all(text, _Loader) if node.tag != _NULL]
    except yaml.MarkedYAMLError as error:
        line = min(error.problem_mark.line if error.problem_mark else 0, text.count("\n"))
        tabs = "; indent with spaces, not tabs" if "\t" in text.split("\n")[line] else ""
        raise SettingsError(f"{path}, line {line + 1}: not YAML: {error.problem}{tabs}") from None
    except yaml.YAMLError as error:
        raise SettingsError(f"{path} is not YAML: {str(error).splitlines()[0]}") from None
    if len(documents) > 1:
        raise builder.error(documents[1], "a second document starts here; a file holds one spec")
    if not documents or not isinstance(documents[0], yaml.MappingNode):
        raise SettingsError(f"{path} holds no `key: value` lines, such as `domains: litbank`")
    return YamlFile(builder.build(documents[0], ()), builder.lines)


class _Builder:
    """Turns YAML nodes into plain values, within the limits on depth and size."""

    def __init__(self, path: Path, aliases: dict[str, str]) -> None:
        self._path = path
        self._aliases = aliases
        self._count = 0
        self.lines: dict[Location, int] = {}

    def error(self, where: Any, problem: str) -> SettingsError:
        return SettingsError(f"{self._path}, line {where.start_mark.line + 1}: {problem}")

    def check_depth(self, text: str) -> None:
        """Check the parser's events, before composing nodes can overflow the stack."""
        depth = 0
        for event in yaml.parse(text, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise self.error(event, f"values are nested more than {MAX_DEPTH} deep")

    def build(self, node: yaml.Node, location: Location, depth: int = 0) -> Any:
        self._count += 1
        if self._count > MAX_VALUES:
            raise self.error(node, f"the spec has over {MAX_VALUES:,} values, counting aliases")
        if depth > MAX_DEPTH:
            raise self.error(node, f"aliases nest values more than {MAX_DEPTH} deep")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location, depth)
        if isinstance(node, yaml.SequenceNode):
            items = []
            for index, item in enumerate(node.value):
                self.lines[*location, index] = item.start_mark.line + 1
                items.append(self.build(item, (*location, index), depth + 1))
            return items
        return None if node.tag == _NULL else node.value.strip()

    def _mapping(self, node: yaml.MappingNode, location: Location, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value in node.value:
            if key_node.tag == _MERGE:
                for base in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(base, yaml.MappingNode):
                        raise self.error(key_node, "`<<` takes a mapping")
                    merged = self.build(base, location, depth + 1) | merged
                continue
            if not isinstance(key_node, yaml.ScalarNode):
                raise self.error(key_node, "a key must be a plain word")
            key = "_".join(key_node.value.lower().replace("-", " ").split())
            key = key_node.value if ":" in key else key  # A user's module:name keeps its case.
            key = key if location else self._aliases.get(key, key)
            if key in own:
                raise self.error(key_node, f"`{key}` is given twice; keep one")
            self.lines[*location, key] = key_node.start_mark.line + 1
            own[key] = self.build(value, (*location, key), depth + 1)
        return merged | own
