"""What the spec of an active-learning sweep may say. docs/specs.md describes each key."""

from dataclasses import fields
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from coref.active.strategies import DEFAULT_STRATEGIES, question_of
from coref.settings import AnnotationCosts, FineTuning, Mask, TrainingSettings
from sweeps.specs.base import SweepSpec, Training
from sweeps.specs.choices import Recipes, Strategies
from sweeps.specs.fields import (
    Count,
    Interval,
    Keyword,
    Limit,
    Several,
    SeveralOrNone,
    Share,
)

Positive = Annotated[float, Field(gt=0)]


class ActiveSpec(SweepSpec):
    kind = "al"

    fine_tuning: Recipes = (FineTuning(),)
    annotator_error: Several[Share] = (0.0,)
    strategies: Strategies = DEFAULT_STRATEGIES
    k: Several[Count] = (50,)
    growth: float = Field(0.0, ge=0, le=1000)
    """A cycle asks for this share of the labels so far, where that is more than k."""
    m: Several[Limit] = (5,)
    spans: Count = 300
    hours: Positive | None = None
    """A budget in annotator hours, in place of `spans`."""
    span_seconds: Positive = AnnotationCosts.span_seconds
    word_seconds: float = Field(AnnotationCosts.word_seconds, ge=0)
    mention_seconds: Positive = AnnotationCosts.mention_seconds
    boundary_seconds: Positive = AnnotationCosts.boundary_seconds
    model_preset: str | None = None
    """Refuse a model that this training preset did not make."""
    document_rule: Keyword[Literal["top-spans", "first-distinct"]] = "top-spans"
    ceiling: Training = TrainingSettings()
    encoding: Keyword[Literal["quick", "exact"]] = "quick"
    """Whether a CPU without bfloat16 may round, and repeat less context, to halve the time."""
    cycle_timeout: Annotated[float, Field(gt=0, le=10**8)] | None = None
    """Seconds. A cycle that takes longer fails its trial, and the sweep goes on."""
    train_mask: Keyword[Mask | None] = None
    """Left out, the model's own. Another means that the source model is trained again with it."""
    rollback: SeveralOrNone[Interval] = ()
    """Evaluate each trial's final model online, at each of these intervals."""

    @model_validator(mode="after")
    def _has_one_budget(self) -> Self:
        if self.hours and "spans" in self.model_fields_set:
            raise ValueError("give `spans` or `hours`, not both")
        return self

    @property
    def costs(self) -> AnnotationCosts:
        return AnnotationCosts(*(getattr(self, price.name) for price in fields(AnnotationCosts)))

    def as_file(self) -> dict[str, Any]:
        unused = "spans" if self.hours else "hours"
        return {key: value for key, value in super().as_file().items() if key != unused}

    def most_labels(self, strategy: str) -> float:
        """What the budget buys, if reading takes no time."""
        return (
            self.hours / question_of(strategy).hours(self.costs, 1, 0) if self.hours else self.spans
        )
