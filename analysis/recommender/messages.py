"""The question and the advice, as the command, the Python function and the API all have them."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from analysis.curves.prices import DEFAULT_COSTS
from analysis.recommender.files import Entities, SourceModel
from analysis.recommender.outcomes import PricedBudget
from coref.active.costs import AnnotationCosts

DEFAULT_SPANS = 300

Positive = Annotated[float, Field(gt=0, le=1e9)]
Count = Annotated[int, Field(ge=1, le=10**9)]
Confidence = Literal["low", "medium", "high"]


class Message(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class Question(Message):
    spans: Count | None = None
    """The budget in labelled spans. With neither this nor `hours`, it is 300."""
    hours: Positive | None = None
    """The budget in annotator hours, reading included."""
    max_m: Count | None = None
    """The most documents that an annotator may be given in a cycle."""
    without: Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=100)] = []
    """Strategies that may not be advised, such as `whole-doc`."""
    singletons: bool | None = None
    """Whether the guidelines mark entities that are mentioned once."""
    entities: Entities | None = None
    """Whether they mark all entities, or only some types."""
    span_seconds: Positive = DEFAULT_COSTS.span_seconds
    """An annotator's time to label a queried span."""
    word_seconds: Annotated[float, Field(ge=0, le=1e9)] = DEFAULT_COSTS.word_seconds
    """An annotator's time to read a word."""
    mention_seconds: Positive = DEFAULT_COSTS.mention_seconds
    """An annotator's time to mark a mention while reading in order."""
    boundary_seconds: Positive = DEFAULT_COSTS.boundary_seconds
    """An annotator's time to mark a mention with no link, or to correct a boundary."""
    latency_ms: Positive | None = None
    """For a live system: the 95th percentile that a sentence's latency may have."""

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if self.spans and self.hours:
            raise ValueError("give `spans` or `hours`, not both")
        return self

    @property
    def budget(self) -> PricedBudget:
        costs = AnnotationCosts(**self.model_dump(include=set(vars(DEFAULT_COSTS))))
        if self.hours:
            return PricedBudget(self.hours, "hours", costs)
        return PricedBudget(self.spans or DEFAULT_SPANS, "spans", costs)


class Choice(Message):
    strategy: str
    k: int
    """Spans labelled in a cycle."""
    m: int | Literal["all"]
    """The most documents read in a cycle."""
    expected_gain: float
    """In CoNLL F1 over the source model, as a fraction."""
    spans: int
    """The labels that this takes. It is under the budget where the evidence ends sooner."""
    hours: float


class Alternative(Choice):
    tied: bool
    """Whether the evidence cannot tell it from the advised plan."""


class Neighbour(Message):
    domain: str
    distance: float
    """About 1 between genres of one corpus."""


class CurvePoint(Message):
    spans: float
    hours: float
    gain: float
    low: float
    high: float


class Rollback(Message):
    interval: int
    """Sentences between rollbacks. 0 is none."""
    latency_p95_ms: float
    final_f1_gain: float
    """Over no rollback."""
    measured_on: str
    model: SourceModel


class Pilot(Message):
    documents: int
    words: int
    hours: float
    """To label the pilot's documents in full."""
    spec: str
    """YAML for `corefsweep al`, which checks the advice on those documents."""


class Advice(Choice):
    interval: tuple[float, float]
    """95% for the expected gain."""
    confidence: Confidence
    reason: str
    domain: str | None
    """The swept domain that this was answered from, if there is one."""
    alternatives: list[Alternative]
    similar_domains: list[Neighbour]
    untested: list[str]
    """The parts of the advice that the evidence does not cover."""
    curve: list[CurvePoint]
    rollback: Rollback | None
    model: SourceModel
    """The source model of the evidence."""
    profile: dict[str, float]
    pilot: Pilot
