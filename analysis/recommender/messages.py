"""The request and the advice, as the command, the Python function and the API all have them."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from analysis.curves.budget import Budget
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


class AdviceRequest(Message):
    """A team's budget, guidelines and costs."""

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

    @property
    def price(self) -> float:
        """The F1 that an hour of the budget, or a label, must buy."""
        hours = 1.0 if self.hours else self.mention_seconds / 3600
        return 0.01 * hours / self.point_hours


class ExpectedPlan(Message):
    """A plan, what it spends, and the F1 to expect of it."""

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
    """Over the best source model with no labels."""
    spans: int
    """The labels that this takes: under the budget where they stop paying, or the text ends."""
    hours: float


class Alternative(ExpectedPlan):
    summary: str
    """What its strategy does, in a sentence."""
    tied: bool
    """False if it is shown to be behind the advised plan."""
    standing: str
    """How it stands against the advised plan, in the words of a report."""


class Neighbour(Message):
    domain: str
    distance: float
    """About 1 between genres of one corpus."""


class CurvePoint(Message):
    """An amount of labelling, with its gain (95% from `low` to `high`) and its F1 (90%)."""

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
    """What these guidelines mark, in plain words."""
    source_model: str
    start_f1: float
    expected_f1: float
    hours: float
    command: str


class ProbeResult(Message):
    mentions: int
    hours: float
    """What the probe cost, which is part of the plan's budget."""
    f1: dict[str, float]
    """Each source model's score on the probe."""
    explanation: str
    """Why the forecast differs from that score."""


class Rollback(Message):
    interval: int
    """Sentences between rollbacks. 0 is none."""
    latency_p95_ms: float
    final_f1_gain: float
    """The lead over no rollback."""
    measured_on: str
    model: SourceModel


class Advice(ExpectedPlan):
    """The advised plan, with the grounds for it."""

    verdict: str
    """One sentence: whether labelling is worth it, for how long, and for what gain."""
    command: str
    """The command that starts exactly this plan, under the guidelines."""
    work: str
    """What the annotators will do."""
    label_nothing: bool
    """Whether no label, or none beyond the probe's, is worth its cost."""
    start_f1: float
    """The F1 of the best source model with no labels."""
    f1_interval: tuple[float, float]
    """Where nine runs of the plan in ten should end."""
    interval: tuple[float, float]
    """The gain's 95% interval."""
    muc_gain: float | None
    """The gain by MUC, which scores links alone. Null where the evidence lacks that score."""
    gain_without_singletons: float
    curve: list[CurvePoint]
    """The F1 along the advised plan."""
    outlook: list[CurvePoint]
    """What the advice would expect with each of several budgets, yours among them."""
    stop_hours: float | None
    """Where labels stop paying. Null if they still pay where the text or the evidence ends."""
    stopping: str
    """The same in a sentence."""
    language: str
    """The code of the text's language, as given or detected."""
    guidelines: str
    """What was assumed to be marked, and on what grounds."""
    other_guidelines: list[UnderGuidelines]
    alternatives: list[Alternative]
    probe: ProbeResult | None
    probe_command: str | None
    """The command that starts a probe, where one would help."""
    confidence: Confidence
    reason: str
    outdated: str | None
    """A sentence, if the trials had an earlier learner or earlier weights than today's."""
    untested: list[str]
    """The parts of the advice that the evidence does not cover."""
    rollback: Rollback | None
    latency_problem: str | None
    """Why there is no `rollback` for the latency budget."""
    domain: str | None
    """The swept domain that this was answered from, if there is one."""
    similar_domains: list[Neighbour]
    model: SourceModel
    profile: dict[str, float]
