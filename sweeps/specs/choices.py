"""How a spec writes a strategy, a recipe or a program: `name`, `name(key=value)` or a mapping."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, JsonValue, PlainSerializer

from coref.active.annotators.chat import checked_url
from coref.active.annotators.names import Program
from coref.errors import CorefsweepError, SettingsError
from coref.parameters import join_call, read_value, split_call
from coref.settings import GOLD, PAPER_FINE_TUNING, FineTuning, TrainingSettings
from coref.training.recipes import RECIPES
from sweeps.specs.fields import Several, SeveralOrNone, as_list, keyword, with_keywords

PAPER = "paper"


def recipe_name(recipe: FineTuning) -> str:
    """A recipe as text, with the parameters that are not defaults. `read_recipe` reads it back.

    >>> recipe_name(FineTuning(method="gradient", training=TrainingSettings(epochs=2)))
    'gradient(epochs=2)'
    """
    if recipe == PAPER_FINE_TUNING:
        return PAPER
    given = recipe.model_dump(mode="json", exclude_defaults=True, exclude={"method"})
    nested = given.pop("training", {}) | given.pop("parameters", {})
    return join_call(recipe.method, given | nested)


def read_recipe(name: str) -> FineTuning:
    """The recipe that `name` or `name(key=value,...)` stands for."""
    return FineTuning.model_validate(_recipe(name))


def _name_and_parameters(value: Any, default: str | None = None) -> tuple[str, dict[str, Any]]:
    """A mapping is `{name: NAME, key: value}` or `{NAME: {key: value}}`. `method` is `name` too."""
    given: dict[str, Any] = {}
    if isinstance(value, Mapping):
        given = dict(value)
        value = given.pop("name", None) or given.pop("method", None)
        if value is None and len(given) == 1 and not given.keys() & FineTuning.model_fields:
            ((key, inner),) = given.items()
            value, given = (key, dict(inner)) if isinstance(inner, Mapping) else (None, given)
        if not (value := value or default):
            raise ValueError("a mapping needs a `name`, as in {name: passages, words: 120}")
    if not isinstance(value, str):
        raise ValueError(f"give a name, or a mapping with a `name`, not {value!r:.60}")
    try:
        name, parameters = split_call(value)
    except SettingsError as error:
        raise ValueError(str(error)) from None
    if isinstance(given.get("parameters"), Mapping):
        given |= given.pop("parameters")
    if twice := parameters.keys() & given.keys():
        raise ValueError(f"{min(twice)} is given twice")
    parameters |= {key: _typed(inner) for key, inner in given.items()}
    if ":" in name:
        return name, parameters
    return keyword(name), {key.lower(): with_keywords(inner) for key, inner in parameters.items()}


def _typed(value: Any) -> JsonValue:
    """Convert the scalars in `value`, which a spec's reader leaves as text."""
    if isinstance(value, Mapping):
        return {key: _typed(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_typed(inner) for inner in value]
    return read_value(value) if isinstance(value, str) else value


def _strategy(value: Any) -> str:
    return join_call(*_name_and_parameters(value))


def _recipe(value: Any) -> Any:
    if isinstance(value, FineTuning):
        return value
    name, given = _name_and_parameters(value, default=FineTuning().method)
    if name not in (*RECIPES, PAPER):  # Only a user's own recipe has `parameters`.
        return {"method": name, "parameters": given}
    fields = (PAPER_FINE_TUNING if name == PAPER else FineTuning(method=name)).model_dump()
    if isinstance(given.get("training"), Mapping):
        fields["training"] |= given.pop("training")
    fields["training"] |= {
        key: given.pop(key) for key in given.keys() & TrainingSettings.model_fields
    }
    return fields | given


def _program(value: Any) -> str:
    """An annotator's or a baseline's canonical text. A path in it keeps its spelling."""
    given = dict(value) if isinstance(value, Mapping) else {"name": value}
    if not isinstance(place := given.pop("name", None), str) or not place.strip():
        raise ValueError("give a path, an address or module:function, alone or as a `name`")
    try:
        program = Program.read(place)
        more = {key.replace("-", "_"): _typed(inner) for key, inner in given.items()}
        program = Program.read(
            join_call(program.place, program.parameters | program.pricing | more)
        )
        if keyword(program.place) == GOLD:
            if program.text != program.place:
                raise ValueError("`gold` takes no parameters; its prices are the spec's")
            return GOLD
        if program.kind == "file" and program.parameters:
            raise ValueError(f"a file of predictions has no parameter {min(program.parameters)}")
        if program.kind == "endpoint":
            program = program._replace(place=checked_url(program.place))
        pricing = program.price.model_dump(mode="json", exclude_defaults=True)
        if program.name == GOLD:
            raise ValueError("`gold` stands for people, so a program needs another name")
        return program._replace(pricing=pricing).text
    except CorefsweepError as error:
        raise ValueError(str(error)) from None


def _baseline(value: Any) -> str:
    if (text := _program(value)) == GOLD or Program.read(text).pricing:
        raise ValueError("a baseline is a file, a function or an endpoint, and has no price")
    return text


def with_paths(programs: Iterable[str], path_of: Callable[[str], str]) -> tuple[str, ...]:
    """The same annotators or baselines, with each file's path changed by `path_of`."""
    return tuple(
        own._replace(place=path_of(own.place)).text if own.kind == "file" and text != GOLD else text
        for text, own in ((text, Program.read(text)) for text in programs)
    )


def _whole_calls(value: Any) -> list[Any]:
    """Rejoin `a(x=1, y=2)`, which a YAML list cuts at its comma and a shell at its space."""
    items: list[Any] = []
    for item in as_list(value):
        last = items[-1] if items else None
        if isinstance(last, str) and isinstance(item, str) and last.count("(") > last.count(")"):
            items[-1] = f"{last.removesuffix(',')},{item}"
        else:
            items.append(item)
    return items


Strategy = Annotated[str, BeforeValidator(_strategy)]
Strategies = Annotated[Several[Strategy], BeforeValidator(_whole_calls)]
Recipe = Annotated[FineTuning, BeforeValidator(_recipe), PlainSerializer(recipe_name)]
Recipes = Annotated[Several[Recipe], BeforeValidator(_whole_calls)]
Annotators = Annotated[
    Several[Annotated[str, BeforeValidator(_program)]], BeforeValidator(_whole_calls)
]
Baselines = Annotated[
    SeveralOrNone[Annotated[str, BeforeValidator(_baseline)]],
    BeforeValidator(lambda value: value and _whole_calls(value)),
]
