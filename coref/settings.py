"""Validated settings for encoders, models, training and active learning. Imports no torch.

Whatever stores settings stores every value, so a default can change with the advice.
"""

import math
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    PositiveInt,
    model_validator,
)

from coref.errors import SettingsError
from coref.parameters import unknown

LINKERS = {
    "icoref": "coref.models.icoref:ICoref",
    "c2f": "coref.models.c2f:C2F",
}
"""Each architecture's `Linker` class. It is imported only when a model is built."""


def _linker(name: str) -> str:
    if name not in LINKERS:
        raise ValueError(unknown("linker", name, LINKERS, plugs_in=False))
    return name


Architecture = Annotated[str, AfterValidator(_linker)]
Mask = Literal["full", "masked"]
System = Literal["offline", "naive-c2f", "icoref"]
GOLD = "gold"
"""The annotator that stands for people: it reads its answers off the corpus's own clusters."""


class Settings(BaseModel):
    """The base of all settings: immutable, finite, and with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class EncoderSettings(Settings):
    """Which pretrained encoder a model reads, and how it is run."""

    name: str = "FacebookAI/roberta-base"
    """A Hugging Face model name, or a folder."""
    revision: str | None = None
    """The hub's commit, or a hash of the folder. A saved model always has one."""
    layers: tuple[PositiveInt, ...] = ()
    """The layers whose outputs are concatenated. Left out, they follow from the depth."""
    window: int = Field(512, ge=16)
    """Subwords in one pass, cut down to what the encoder allows."""
    context: float = Field(0.25, ge=0, le=0.75)
    """The share of a window that repeats the text before it."""
    mask: Mask = "full"
    """Under `masked`, a word sees its own and earlier sentences only."""
    keep_case: bool = False
    """Stop BERT's tokeniser from lower-casing. Set automatically for a new model whose encoder has
    a cased vocabulary and no tokeniser settings.
    """
    quick: bool = False
    """Use `coref.encoding.quick`'s features. Set in a model that was fitted on them."""


_ATTENTION_HEADS = {
    # Those that told most about links on the dev sets of GUM and LitBank.
    "FacebookAI/roberta-base": ((7, 9), (7, 11), (7, 8), (8, 2)),
    # Those that most often pointed at an antecedent in GUM's training documents.
    "FacebookAI/xlm-roberta-base": ((7, 10), (7, 8), (8, 0), (7, 2)),
}


def _attention_heads(fields: dict[str, Any]) -> tuple[tuple[int, int], ...]:
    """The encoder's best heads, if they are known. They need the output of layer 6."""
    encoder = fields["encoder"]
    is_usable = fields["link_encoder"] and min(encoder.layers or [6]) == 6
    return _ATTENTION_HEADS.get(encoder.name, ()) if is_usable else ()


class ModelSettings(Settings):
    """A model's architecture and sizes. The defaults are the shipped models' design."""

    architecture: Architecture = "icoref"
    encoder: EncoderSettings = EncoderSettings()
    max_span_width: PositiveInt = 30
    shortlist_per_word: float = Field(1.0, gt=0)
    """Spans that pass the quick boundary scorer and get a full mention score."""
    candidates_per_word: float = Field(0.4, gt=0)
    max_entities: PositiveInt = 100
    """ICoref evicts an entity when it would hold more than this."""
    max_antecedents: PositiveInt = 50
    """Antecedents of a span that get a full pair score in C2F and in `li-clust-ent`."""
    context_layers: int = Field(1, ge=0)
    word_size: PositiveInt = 256
    span_size: PositiveInt = 256
    link_size: PositiveInt = 128
    pair_size: PositiveInt = 64
    link_encoder: bool = True
    """Give the linker span vectors of its own, and more pair features."""
    attention_heads: tuple[tuple[int, int], ...] = Field(default_factory=_attention_heads)
    """The encoder's (layer, head) pairs whose attention logits are among those pair features."""
    word_classes: bool = False
    """Pronouns and names are told from the encoder's features, in any language, and not from lists
    of English words. Only a model that descends from `multilingual` can have it."""
    mention_threshold: float = 0.0
    """A candidate is linked if its mention score is above this. Where singletons do not count, it
    pays to go below 0: a wrong span that stays alone costs nothing."""

    def with_encoder_name(self, name: str) -> "ModelSettings":
        """A copy that finds the same encoder under another name or folder."""
        return self.model_copy(update={"encoder": self.encoder.model_copy(update={"name": name})})


class TrainingSettings(Settings):
    """How the trainer runs: for a source model, a domain's ceiling, or the recipe `gradient`."""

    epochs: PositiveInt = 8
    learning_rate: float = Field(2.5e-3, gt=0)
    linker_learning_rate: float = Field(5e-3, gt=0)
    schedule: Literal["linear", "constant"] = "linear"
    weight_decay: float = Field(0.05, ge=0)
    dropout: float = Field(0.15, ge=0, lt=1)
    clip: float = Field(10.0, gt=0)
    patience: PositiveInt | None = None
    """Stop after this many epochs with no gain on the dev set, and keep the best."""
    encoder_layers: Annotated[int, Field(ge=0)] | Literal["all"] = 0
    """How many of the encoder's top layers are trained. `all` includes the embeddings."""
    encoder_rank: int = Field(0, ge=0)
    """Above 0, those layers get low-rank updates of this rank, and their own weights stay."""
    encoder_learning_rate: float = Field(1e-5, gt=0)

    @model_validator(mode="after")
    def _has_layers_to_update(self) -> Self:
        if self.encoder_rank and not self.encoder_layers:
            raise ValueError("encoder_rank needs encoder_layers, to say which layers get updates")
        return self


SOURCE_TRAINING = TrainingSettings(epochs=10, learning_rate=1e-3, dropout=0.3)
"""For a new head. A model that fits its source corpus less closely adapts better afterwards."""

LOW_RANK_TRAINING = TrainingSettings(
    epochs=4,
    learning_rate=4e-4,
    linker_learning_rate=1e-3,
    dropout=0.2,
    encoder_layers="all",
    encoder_rank=16,
    encoder_learning_rate=8e-4,
)
"""For a whole corpus, with low-rank updates of the encoder."""


class FineTuning(Settings):
    """A recipe: how a cycle turns the source model and the labels so far into the next model."""

    method: str = "head"
    """A name in `coref.training.recipes.RECIPES`, or the user's own as `module:name`."""
    parameters: dict[str, JsonValue] = Field(default_factory=dict)
    """Passed to the recipe by name."""
    mention_freedom: float = Field(1.0, ge=0)
    """For `head`, `encoder` and `adapt`: scales how far the mention scorer may move. At 0 it stays
    as it is, but for `adapt`'s threshold."""
    link_freedom: float = Field(1.0, ge=0)
    """The same scale for the linker."""
    training: TrainingSettings = TrainingSettings()
    """For `gradient` only."""

    @property
    def trains_encoder(self) -> bool:
        """Whether the recipe changes the encoder, as well as the head."""
        return self.method == "encoder" or bool(self.training.encoder_layers)

    def __hash__(self) -> int:
        return hash(self.model_dump_json(exclude={"parameters"}))


PAPER_FINE_TUNING = FineTuning(
    method="gradient",
    training=TrainingSettings(
        epochs=50,
        patience=10,
        dropout=0.4,
        clip=10.0,
        learning_rate=1e-4,
        linker_learning_rate=1e-4,
        schedule="constant",
        weight_decay=0.0,
        encoder_layers="all",
    ),
)
"""Yuan et al. (2022), appendix A.2. It gives no rate for the encoder, which keeps the default."""


@dataclass(frozen=True)
class AnnotationCosts:
    """Rough prices of an annotator's time, in seconds. Measure your own on a pilot.

    `Question.hours` turns them into hours.
    """

    span_seconds: float = 32.0
    """To label one queried span."""
    word_seconds: float = 0.13
    """To read one word, charged once."""
    mention_seconds: float = 16.0
    """To mark and link one mention while reading a passage in order. An assumption."""
    boundary_seconds: float = 8.0
    """To mark a mention with no link, or to correct a queried span's boundary. An assumption."""

    def __post_init__(self) -> None:
        for name, seconds in asdict(self).items():
            if not (0 < seconds < math.inf or (name, seconds) == ("word_seconds", 0)):
                name = name.replace("_", " ")
                raise SettingsError(f"{name} must be a positive number, not {seconds}")


class TrialSettings(Settings):
    """One active-learning trial, apart from its data and its source model.

    These defaults are also those of a spec. `analysis.axes` says which fields a sweep can vary.
    """

    strategy: str = "ment-ent"
    """A name, or `name(key=value,...)` for a strategy with parameters."""
    k: PositiveInt = 50
    """Spans labelled in a cycle."""
    growth: float = Field(0.0, ge=0)
    """A cycle asks for this share of the labels so far, where that is more than k. At 1, each
    cycle doubles them."""
    m: PositiveInt | None = 5
    """Documents read in a cycle, at most. `None` is unconstrained."""
    spans: PositiveInt = 300
    """The whole budget. The last cycle is shorter when k does not divide it."""
    hours: float | None = Field(None, gt=0)
    """The whole budget in annotator hours, in place of `spans`."""
    costs: AnnotationCosts = AnnotationCosts()
    seed: int = Field(0, ge=0)
    document_rule: Literal["top-spans", "first-distinct"] = "top-spans"
    """The paper reads the documents of the top m spans; its code, the first m distinct ones."""
    fine_tuning: FineTuning = FineTuning()
    annotator_error: float = Field(0.0, ge=0, le=1)
    """The share of people's answers that are wrong."""
    annotator: str = GOLD
    """Or a program, as `coref.active.annotators.names` describes."""

    def batch_size(self, labels_so_far: int) -> int:
        """How many labels the next cycle asks for.

        >>> [TrialSettings(k=50, growth=0.5).batch_size(labels) for labels in (0, 100, 150)]
        [50, 50, 75]
        """
        return max(self.k, int(self.growth * labels_so_far))


class OnlineSettings(Settings):
    """One way to run a model on a text that arrives a sentence at a time."""

    system: System = "icoref"
    rollback: int = Field(0, ge=0)
    """For `icoref`: sentences between rollbacks. 0 and 1 mean none."""
    mask: Mask = "masked"
    """The attention mask at inference, whatever the model was trained with."""
    scored_prefixes: PositiveInt | None = None
    """For `naive-c2f`: running F1 is taken from at most this many of a document's prefixes."""
