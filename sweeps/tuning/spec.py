"""What the spec of a search may say. docs/tuning.md describes each key."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import Discriminator, Field, Tag, model_validator

from analysis.curves.hours import DEFAULT_COSTS, AnnotationCosts
from coref.settings import FineTuning, Settings, TrainingSettings, TrialSettings
from sweeps.specs.active import ActiveSpec, Strategy
from sweeps.specs.fields import Count, Keyword, Limit, Seeds, Several

T = TypeVar("T")


class Range(Settings):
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


class Space(Settings):
    """Each is a list of choices or, for a number, a range. Any other stays as the spec says."""

    strategy: Several[Strategy] = ()
    k: Dimension[Count] = ()
    m: Dimension[Limit] = ()
    method: Several[Keyword[Literal["adapt", "threshold", "gradient"]]] = ()
    mention_freedom: Dimension[float] = ()
    link_freedom: Dimension[float] = ()
    epochs: Dimension[Count] = ()
    learning_rate: Dimension[float] = ()
    linker_learning_rate: Dimension[float] = ()
    encoder_learning_rate: Dimension[float] = ()
    weight_decay: Dimension[float] = ()
    dropout: Dimension[float] = ()

    def dimensions(self) -> dict[str, Range | tuple[Any, ...]]:
        return {name: given for name, given in self if given}

    def size(self) -> float:
        """How many settings there are. Infinite with a range of real numbers."""
        return math.prod(
            len(given)
            if isinstance(given, tuple)
            else given.high - given.low + 1
            if name in WHOLE_NUMBERS
            else math.inf
            for name, given in self.dimensions().items()
        )


WHOLE_NUMBERS = ("k", "m", "epochs")
Positive = Annotated[float, Field(gt=0)]


class TuneSpec(ActiveSpec):
    space: Space = Space(
        mention_freedom=Range(low=0.25, high=4, log=True),
        link_freedom=Range(low=0.25, high=16, log=True),
    )
    trials: Annotated[Count, Field(le=10_000)] = 30
    sampler: Keyword[Literal["tpe", "random"]] = "tpe"
    sampler_seed: int = Field(0, ge=0, lt=2**31)
    early_stopping: bool = True
    hours: Positive | None = None
    """A budget in annotator hours, in place of `spans`."""
    span_seconds: Positive = DEFAULT_COSTS.span_seconds
    word_seconds: float = Field(DEFAULT_COSTS.word_seconds, ge=0)
    mention_seconds: Positive = DEFAULT_COSTS.mention_seconds
    strategies: Several[Strategy] = ("ment-ent",)
    seeds: Seeds = (0, 1, 2)
    evaluate_on: Keyword[Literal["dev"]] = "dev"

    @model_validator(mode="after")
    def _has_one_budget(self) -> Self:
        if self.hours and "spans" in self.model_fields_set:
            raise ValueError("give `spans` or `hours`, not both")
        return self

    @property
    def costs(self) -> AnnotationCosts:
        return AnnotationCosts(self.span_seconds, self.word_seconds, self.mention_seconds)


def with_values(base: TrialSettings, values: Mapping[str, Any]) -> TrialSettings:
    """Each value goes to the one of the nested settings that has its name."""

    def part(kind: type[Settings], settings: Settings) -> dict[str, Any]:
        return dict(settings) | {name: values[name] for name in kind.model_fields.keys() & values}

    recipe = base.fine_tuning
    training = TrainingSettings(**part(TrainingSettings, recipe.training))
    recipe = FineTuning(**part(FineTuning, recipe) | {"training": training})
    return TrialSettings(**part(TrialSettings, base) | {"fine_tuning": recipe})
