"""The spec of an active-learning sweep, and the trials that it stands for. See docs/specs.md."""

from collections.abc import Iterator
from dataclasses import fields
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from analysis.axes import FINE_TUNING, MODEL, PLAN_AXES, Plan
from coref.active.strategies import DEFAULT_STRATEGIES, question_of
from coref.settings import AnnotationCosts, Mask, TrainingSettings, TrialSettings
from sweeps.specs.base import Domain, SweepSpec, Training, absolute
from sweeps.specs.choices import Annotators, Baselines, Recipes, Strategies, recipe_name, with_paths
from sweeps.specs.fields import Count, Interval, Keyword, Limit, Several, SeveralOrNone, Share

Positive = Annotated[float, Field(gt=0)]

TRIAL_AXES = tuple(axis.name for axis in PLAN_AXES if axis is not MODEL)
"""The fields of `TrialSettings` that a sweep varies. A trial is given its source model apart."""
PROGRAM_KEYS = ("annotator", "baselines")
"""The keys whose values may be files, functions or endpoints."""
MAX_CYCLES = 10_000

_DEFAULT = TrialSettings()


class ActiveSpec(SweepSpec):
    """A grid of trials. A key that is also a field of `TrialSettings` means what it means there."""

    kind = "al"

    # The values to try on each axis.
    fine_tuning: Recipes = (_DEFAULT.fine_tuning,)
    annotator_error: Several[Share] = (_DEFAULT.annotator_error,)
    strategies: Strategies = DEFAULT_STRATEGIES
    k: Several[Count] = (_DEFAULT.k,)
    m: Several[Limit] = (_DEFAULT.m,)
    annotator: Annotators = (_DEFAULT.annotator,)

    # What all trials share.
    growth: float = Field(_DEFAULT.growth, ge=0, le=1000)
    spans: Count = _DEFAULT.spans
    hours: Positive | None = _DEFAULT.hours
    span_seconds: Positive = _DEFAULT.costs.span_seconds
    word_seconds: float = Field(_DEFAULT.costs.word_seconds, ge=0)
    mention_seconds: Positive = _DEFAULT.costs.mention_seconds
    boundary_seconds: Positive = _DEFAULT.costs.boundary_seconds
    document_rule: Keyword[Literal["top-spans", "first-distinct"]] = _DEFAULT.document_rule

    model_preset: str | None = None
    """Refuse a model that this training preset did not make."""
    ceiling: Training = TrainingSettings()
    """How to train on the whole pool, for the score that trials are measured against."""
    baselines: Baselines = ()
    """Other systems, to score on each seed's evaluation documents."""
    encoding: Keyword[Literal["quick", "exact"]] = "quick"
    """Whether a CPU without bfloat16 may round, and repeat less context, to halve the time."""
    cycle_timeout: Annotated[float, Field(gt=0, le=10**8)] | None = None
    """Seconds. A cycle that takes longer fails its trial, and the sweep goes on."""
    train_mask: Keyword[Mask | None] = None
    """The attention mask that source models must have been trained with. Left out, their own."""
    rollback: SeveralOrNone[Interval] = ()
    """Evaluate each trial's final model online, at each of these intervals."""

    @model_validator(mode="after")
    def _has_one_budget(self) -> Self:
        if self.hours and "spans" in self.model_fields_set:
            raise ValueError("give `spans` or `hours`, not both")
        return self

    @property
    def costs(self) -> AnnotationCosts:
        """The four prices together."""
        return AnnotationCosts(*(getattr(self, price.name) for price in fields(AnnotationCosts)))

    def grid(self, domain: Domain) -> dict[str, tuple[Any, ...]]:
        """The values to try in a domain, for each of `TRIAL_AXES`."""
        return {name: self.setting(domain, self.key(name)) for name in TRIAL_AXES}

    def trial_settings(self, domain: Domain, seed: int = 0) -> Iterator[TrialSettings]:
        """The settings of each combination of the grid's values."""
        common = {key: value for key, value in self if key in TrialSettings.model_fields}
        common |= {"costs": self.costs, "seed": seed}
        for values in product(*self.grid(domain).values()):
            yield TrialSettings(**common | dict(zip(TRIAL_AXES, values, strict=True)))

    def most_labels(self, strategy: str) -> float:
        """How many labels the budget buys, if reading takes no time."""
        if self.hours:
            return self.hours / question_of(strategy).hours(self.costs, 1, 0)
        return self.spans

    def as_file(self) -> dict[str, Any]:
        unused = "spans" if self.hours else "hours"
        keys = {key: value for key, value in super().as_file().items() if key != unused}
        return keys | {key: list(with_paths(keys[key], absolute)) for key in PROGRAM_KEYS}


def as_plan(settings: TrialSettings, model: str) -> Plan:
    """Where a trial of these settings, from the source model of this name, lies on the axes."""
    names = {MODEL.name: model, FINE_TUNING.name: recipe_name(settings.fine_tuning)}
    return Plan.of(dict(settings) | names)
