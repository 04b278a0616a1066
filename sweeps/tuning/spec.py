"""The spec of a search: a sweep's keys, and the space to search. See docs/tuning.md."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

from pydantic import Discriminator, Field, Tag, create_model, model_validator

from analysis.axes import PLAN
from coref.settings import FineTuning, Settings, TrainingSettings, TrialSettings
from sweeps.planning.source_models import model_name
from sweeps.specs.active import ActiveSpec
from sweeps.specs.base import absolute
from sweeps.specs.choices import Strategies, read_recipe, recipe_name
from sweeps.specs.fields import Count, Keyword, Limit, Seeds, Several

T = TypeVar("T")


class Range(Settings):
    """The numbers from `low` to `high`, drawn on a linear or a logarithmic scale."""

    low: float
    high: float
    log: bool = False

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 on a log scale")
        return self


def _shape(value: Any) -> str:
    return "[range]" if isinstance(value, Mapping | Range) else "[choices]"


Dimension = Annotated[
    Annotated[Range, Tag("[range]")] | Annotated[Several[T], Tag("[choices]")],
    Discriminator(_shape),
]


_LISTS: dict[str, Any] = {
    name: (ActiveSpec.model_fields[ActiveSpec.key(name)].rebuild_annotation(), ()) for name in PLAN
}
_Axes: Any = create_model("Axes", __base__=Settings, **_LISTS)
"""Each axis of a plan, as a list of the values that a sweep's spec would take."""


class Space(_Axes):
    """What to search: axes, and a recipe's settings. Whatever is left out stays as in the spec."""

    if TYPE_CHECKING:
        model: tuple[str, ...] = ()
        fine_tuning: tuple[FineTuning, ...] = ()
        strategy: tuple[str, ...] = ()
        annotator: tuple[str, ...] = ()

    k: Dimension[Count] = ()
    m: Dimension[Limit] = ()
    method: Several[Keyword[Literal["head", "encoder", "adapt", "threshold", "gradient"]]] = ()
    mention_freedom: Dimension[float] = ()
    link_freedom: Dimension[float] = ()
    epochs: Dimension[Count] = ()
    learning_rate: Dimension[float] = ()
    linker_learning_rate: Dimension[float] = ()
    encoder_learning_rate: Dimension[float] = ()
    weight_decay: Dimension[float] = ()
    dropout: Dimension[float] = ()

    def dimensions(self) -> dict[str, Range | tuple[Any, ...]]:
        """What is searched, by name. Choices are plain values that Optuna and MLflow can store."""
        given = dict(self) | {
            "model": tuple(model_name(path, self.model) for path in self.model),
            "fine_tuning": tuple(map(recipe_name, self.fine_tuning)),
        }
        return {name: values for name, values in given.items() if values}

    def size(self) -> float:
        """How many candidates there are, which is infinite with a range of real numbers."""
        return math.prod(
            len(given)
            if isinstance(given, tuple)
            else given.high - given.low + 1
            if name in WHOLE_NUMBERS
            else math.inf
            for name, given in self.dimensions().items()
        )


WHOLE_NUMBERS = ("k", "m", "epochs")


class TuneSpec(ActiveSpec):
    """One plan, and the `space` in which to look for a better one."""

    kind = "tune"

    space: Space = Space(
        mention_freedom=Range(low=0.25, high=4, log=True),
        link_freedom=Range(low=0.25, high=16, log=True),
    )
    trials: Annotated[Count, Field(le=10_000)] = 30
    sampler: Keyword[Literal["tpe", "random"]] = "tpe"
    sampler_seed: int = Field(0, ge=0, lt=2**31)
    early_stopping: bool = True
    strategies: Strategies = (TrialSettings().strategy,)
    seeds: Seeds = (0, 1, 2)
    evaluate_on: Keyword[Literal["dev"]] = "dev"

    def as_file(self) -> dict[str, Any]:
        keys = super().as_file()
        space = keys["space"] | {"model": [absolute(path) for path in self.space.model]}
        return keys | {"space": {name: values for name, values in space.items() if values}}

    def model_paths(self) -> list[str]:
        return [*dict.fromkeys([*self.model, *self.space.model])]

    def model_path(self, values: Mapping[str, Any]) -> str:
        """The source model of the candidate that has these values."""
        paths = {model_name(path, self.space.model): path for path in self.space.model}
        return paths[values["model"]] if "model" in values else self.model[0]

    def searching(self, axes: Iterable[str]) -> Self:
        """The spec after flags gave these axes their values.

        An axis with several values is searched, starting from the first. One with a single value is
        not, even if the spec's `space` lists it.
        """
        values = {axis: getattr(self, self.key(axis)) for axis in axes}
        dimensions = {axis: given if len(given) > 1 else () for axis, given in values.items()}
        changes: dict[str, Any] = {self.key(axis): given[:1] for axis, given in values.items()}
        if "space" in self.model_fields_set:
            changes["space"] = self.space.model_copy(update=dimensions)
        elif any(dimensions.values()):
            changes["space"] = Space().model_copy(update=dimensions)
        return self.model_copy(update=changes)


def with_values(base: TrialSettings, values: Mapping[str, Any]) -> TrialSettings:
    """`base`, with each of a candidate's values in the (nested) field of its name."""

    def part(kind: type[Settings], settings: Settings) -> dict[str, Any]:
        return dict(settings) | {name: values[name] for name in kind.model_fields.keys() & values}

    recipe = read_recipe(values["fine_tuning"]) if "fine_tuning" in values else base.fine_tuning
    if ":" in recipe.method and "method" in values:
        recipe = FineTuning()
    if ":" not in recipe.method:  # A user's own recipe has parameters, and none of these fields.
        training = TrainingSettings(**part(TrainingSettings, recipe.training))
        recipe = FineTuning(**part(FineTuning, recipe) | {"training": training})
    return TrialSettings(**part(TrialSettings, base) | {"fine_tuning": recipe})
