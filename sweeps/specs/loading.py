"""Makes a validated spec of a file, a preset or a mapping, and the flags that override it."""

import difflib
import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from coref.errors import SettingsError
from coref.formats import stem
from sweeps.specs.active import PROGRAM_KEYS
from sweeps.specs.base import KEY_OF, Domain, SweepSpec, is_built_in
from sweeps.specs.choices import with_paths
from sweeps.specs.fields import as_list, keyword
from sweeps.specs.yaml_reading import Location, YamlFile, read_yaml

SpecT = TypeVar("SpecT", bound=SweepSpec)
ModelT = TypeVar("ModelT", bound=BaseModel)

logger = logging.getLogger(__name__)

PRESETS = Path(__file__).parents[1] / "presets"
"""Has the presets of `al`, and a folder for those of each other command."""

_FLAGS = {key: flag for flag, key in KEY_OF.items()}
_PROBLEMS_SHOWN = 10
_UNION_TAGS = ("[range]", "[choices]", "constrained-int", "literal['all']")


@dataclass(frozen=True)
class LoadedSpec(Generic[SpecT]):
    """A spec, and the folders in which its user's modules may lie."""

    spec: SpecT
    folders: tuple[Path, ...]
    """The spec's own folder, if it is a file, and then the working folder."""


def load_spec(
    kind: type[SpecT],
    source: str | Mapping[str, Any] | None,
    flags: Mapping[str, Any],
    *,
    as_flags: bool = True,
) -> LoadedSpec[SpecT]:
    """Read `source`, and override it with `flags`. Raises `SettingsError` for a mistake in either.

    `source` is a path, a preset's name, a mapping or None. A spec with no name takes its file's.
    With `as_flags`, a value of None is a flag that was not given, and errors name flags, not keys.
    """
    flags = {kind.key(k): value for k, value in flags.items() if value is not None or not as_flags}
    spec, folders = kind(), [Path.cwd()]
    presets = PRESETS if kind.kind == "al" else PRESETS / kind.kind
    if isinstance(source, Mapping):
        spec = _validate(kind, source, as_flags=False)
    elif source is not None:
        path = _find(source, presets)
        file = read_yaml(path, KEY_OF)
        spec = _validate(kind, {"name": stem(path) or None} | file.values, path, file)
        if path.parent != presets:
            folders.insert(0, path.parent.absolute())
            spec = _anchor(spec, folders[0])
    return LoadedSpec(_override(spec, flags, as_flags), tuple(dict.fromkeys(folders)))


def _find(source: str, presets: Path) -> Path:
    names = {path.stem: path for path in presets.glob("*.yaml")}
    path = Path(source).expanduser()
    if path.is_file():
        return path
    if keyword(source) in names:
        return names[keyword(source)]
    raise SettingsError(
        f"{source} is neither a spec file nor a preset{_suggestion(source, names)} "
        f"(the presets are {', '.join(sorted(names))}; a corpus goes after --domain)"
    )


def _anchor(spec: SpecT, folder: Path) -> SpecT:
    """Resolve the spec's relative paths against its own folder."""
    domains = tuple(
        domain.model_copy(update={"corpus": _beside(folder, domain.corpus)})
        for domain in spec.domains
    )
    programs = {
        key: with_paths(getattr(spec, key), partial(_beside, folder))
        for key in spec.model_fields_set.intersection(PROGRAM_KEYS)
    }
    anchored = spec.model_copy(update={"domains": domains, **programs})
    return _anchor_models(anchored, folder)


def _anchor_models(settings: ModelT, folder: Path) -> ModelT:
    """Resolve the paths under `model`, both in a spec and in a search's `space`."""
    changes: dict[str, Any] = {}
    for key in settings.model_fields_set & {"model", "space"}:
        given = getattr(settings, key)
        changes[key] = (
            _anchor_models(given, folder)
            if key == "space"
            else tuple(_beside(folder, name) for name in given)
        )
    return settings.model_copy(update=changes)


def _beside(folder: Path, name: str) -> str:
    """The path that `name` means in `folder`. A bare word that is no file is left as it is."""
    if is_built_in(name):
        return name
    path, exists = folder / os.path.expanduser(name), os.path.exists  # noqa: PTH111 (never raises)
    if not exists(path) and "\\" in name:
        path = folder / name.replace("\\", "/")
    if Path(name).is_absolute() and not _is_there(path) and (copy := _copy_in(folder, path)):
        logger.info("%s is not on this machine; taking %s", name, copy)
        return str(copy)
    is_a_path = _is_there(path) or re.search(r"[./\\]", name)
    return str(path) if is_a_path or os.path.isfile(name) else name  # noqa: PTH113 (never raises)


def _copy_in(folder: Path, path: Path) -> Path | None:
    """For a spec from another machine: the longest end of the path that lies beside the spec."""
    ends = (folder.joinpath(*path.parts[start:]) for start in range(1, len(path.parts)))
    return next(filter(_is_there, ends), None)


def _is_there(path: Path) -> bool:
    """Whether the path exists, with or without a selector such as `#folds` at its end."""
    return any(map(os.path.exists, (str(path), str(path).rpartition("#")[0])))


def _override(spec: SpecT, flags: Mapping[str, Any], as_flags: bool) -> SpecT:
    """Apply the flags. Each holds for every domain, whatever the domain's own setting."""
    given = _validate(type(spec), flags, as_flags=as_flags)
    changes = {key: getattr(given, key) for key in flags}
    if "spans" in flags:
        changes["hours"] = None
    domains = [
        _flag_domain(flag, spec.domains) if isinstance(flag, str) else Domain.model_validate(flag)
        for flag in (as_list(flags["domains"]) if "domains" in flags else ())
    ]
    overridden = flags.keys() - {"name"}
    changes["domains"] = tuple(
        Domain(**domain.model_dump(exclude_unset=True, exclude=overridden))
        for domain in domains or spec.domains
    )
    return spec.model_copy(update=changes)


def _flag_domain(flag: str, known: Sequence[Domain]) -> Domain:
    """`NAME=PATH`, or a path named like one of the spec's domains, keeps that domain's settings."""
    name, equals, corpus = flag.partition("=")
    if not (equals and name and corpus) or Path(flag).exists():
        name, corpus = "", flag
    for domain in known:
        if (name or _stem(corpus)).lower() == (domain.name or _stem(domain.corpus)).lower():
            return domain.model_copy(update={"corpus": corpus, "name": domain.name or name or None})
    return _validate(Domain, {"corpus": corpus, "name": name or None})


def _stem(corpus: str) -> str:
    return stem(Path(corpus))


def _validate(
    kind: type[ModelT],
    values: Mapping[str, Any],
    path: Path | None = None,
    file: YamlFile | None = None,
    as_flags: bool = True,
) -> ModelT:
    """Validate the values. Each problem is reported with its line in `file`, or else its flag."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = []
        for detail in error.errors()[:_PROBLEMS_SHOWN]:
            keys = _keys(detail["loc"])
            if not as_flags:
                place = ""
            elif file is None:
                place = (
                    f"--{_FLAGS.get(keys[0], keys[0])}".replace("_", "-") if keys else "the flags"
                )
            else:
                line = file.line(detail["loc"])
                place = f"{path}, line {line}" if line else str(path)
            problems.append(f"{place}: {_explain(kind, detail, '.'.join(keys))}".removeprefix(": "))
        raise SettingsError("\n".join(problems)) from None


def _keys(location: Location) -> list[str]:
    """The keys in a location, without list positions or pydantic's tags for a union's members."""
    return [part for part in location if isinstance(part, str) and part not in _UNION_TAGS]


def _explain(kind: type[BaseModel], detail: ErrorDetails, key: str) -> str:
    if detail["type"] == "extra_forbidden":
        return f"unknown key `{key}`{_advice_on_key(kind, detail['loc'])}"
    if detail["type"] == "missing":
        return f"`{key}` is missing"
    if detail["type"] == "value_error":
        return f"{key}: {detail['ctx']['error']}".removeprefix(": ")
    if detail["type"] == "greater_than_equal":
        return f"{key} must be at least {detail['ctx']['ge']}, not {detail['input']}"
    if detail["type"] == "less_than_equal" and key.endswith("annotator_error"):
        return f"{key} is a fraction or a percentage, such as 0.1 or 10%, not {detail['input']}"
    if detail["type"] == "model_type":
        return f"{key} should be a name, or `key: value` lines"
    given = "empty" if detail["input"] is None else f"{detail['input']!r:.60}"
    return f"{detail['msg'].replace('Input', key, 1)}, not {given}"


def _advice_on_key(kind: type[BaseModel], location: Location) -> str:
    *parents, key = _keys(location)
    for parent in parents:
        kind = next(iter(_models_in(kind.model_fields[parent].annotation)))
    known = [*kind.model_fields, *(_FLAGS[key] for key in kind.model_fields if key in _FLAGS)]
    return _suggestion(key, known) or f"; the keys are {', '.join(sorted(kind.model_fields))}"


def _models_in(annotation: Any) -> Iterable[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"; did you mean `{close[0]}`?" if close else ""
