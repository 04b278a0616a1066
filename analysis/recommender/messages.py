"""The question and the advice, as the command, the Python function and the API all have them."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from analysis.curves.budget import Budget, Unit
from analysis.curves.prices import DEFAULT_COSTS
from analysis.recommender.files import Entities, SourceModel
from coref.settings import AnnotationCosts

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
    """Whether they mark all entities, or only some types, or only single people."""
    words: Count | None = None
    """The words that you have in all, if the texts are a sample."""
    point_hours: Positive = 20.0
    """The annotator hours that a point of F1 is worth. Labelling stops where it costs more."""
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
    def budget(self) -> Budget:
        return Budget(self.hours, "hours") if self.hours else Budget(self.spans or DEFAULT_SPANS)

    @property
    def costs(self) -> AnnotationCosts:
        return AnnotationCosts(**self.model_dump(include=set(vars(DEFAULT_COSTS))))

    def price(self, unit: Unit) -> float:
        """The F1 that an hour, or a label, must buy."""
        hours = 1.0 if unit == "hours" else self.mention_seconds / 3600
        return 0.01 * hours / self.point_hours


class Choice(Message):
    source_model: str
    fine_tuning: str
    strategy: str
    k: int
    """Spans labelled in a cycle."""
    growth: float
    """A cycle asks for this share of the labels so far, where that is more than k."""
    m: int | Literal["all"]
    """The most documents read in a cycle."""
    expected_f1: float
    """CoNLL F1 at the end, as a fraction."""
    expected_gain: float
    """Over the source model."""
    spans: int
    """The labels that this takes. Under the budget where they stop paying, or the text ends."""
    hours: float


class Alternative(Choice):
    tied: bool
    """Unless it is shown to be behind the advised plan."""
    standing: str
    """Against the advised plan, in the words of a report."""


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
    f1: float
    f1_interval: tuple[float, float]


class UnderGuidelines(Message):
    guidelines: str
    marks: str
    """What they mark, in plain words."""
    source_model: str
    start_f1: float
    expected_f1: float
    hours: float
    command: str


class ProbeResult(Message):
    mentions: int
    hours: float
    """What it cost, which is part of the plan's budget."""
    f1: dict[str, float]
    """Each source model's score on it."""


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
    work: str
    """What the annotators will do, in a sentence."""
    command: str
    """Starts exactly this plan."""
    label_nothing: bool
    """No label, or none beyond the probe's, is worth its cost. The command then predicts."""
    start_f1: float
    """With no labels."""
    f1_interval: tuple[float, float]
    """90% for the F1 that one run of the plan ends with."""
    muc_gain: float | None
    """The gain by MUC, which scores links alone. Evidence of format 1 has none."""
    gain_without_singletons: float
    stop_hours: float | None
    """Where labels stop paying. Null if they still pay where the text or the evidence ends."""
    stopping: str
    """That, in a sentence."""
    guidelines: str
    """What was assumed to be marked, and on what grounds."""
    other_guidelines: list[UnderGuidelines]
    outlook: list[CurvePoint]
    """The most F1 that each of several budgets in hours would buy."""
    probe: ProbeResult | None
    probe_command: str | None
    """Starts a probe, where one would help."""
    latency_problem: str | None
    """Why there is no `rollback` for the latency budget."""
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
    """Of the advised plan."""
    rollback: Rollback | None
    model: SourceModel
    profile: dict[str, float]
    pilot: Pilot
    """A sweep of your own, which costs far more than a probe but also compares strategies."""
