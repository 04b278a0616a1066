"""Validated settings for encoders, models, training and active learning. Imports no torch."""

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

from coref.active.costs import AnnotationCosts
from coref.models.linkers import LINKERS
from coref.parameters import unknown


def _linker(name: str) -> str:
    if name not in LINKERS:
        raise ValueError(unknown("linker", name, LINKERS, plugs_in=False))
    return name


def added(default: Any, **constraints: Any) -> Any:
    """A field that the first release lacked. Its default is what that release did, and is left
    out of dumps, so that stored hashes and files stay as they were."""
    return Field(default, exclude_if=lambda value: value == default, **constraints)


Architecture = Annotated[str, AfterValidator(_linker)]
Mask = Literal["full", "masked"]
System = Literal["offline", "naive-c2f", "icoref"]


class Settings(BaseModel):
    """Immutable, and refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class EncoderSettings(Settings):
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
    keep_case: bool = added(False)
    """Stop BERT's tokeniser from lower-casing. An encoder with no `revision` yet gets this if its
    vocabulary is cased and its files do not say."""
    quick: bool = added(False)
    """The features are those of `coref.encoding.quick`. A model's file says so if it was fitted on
    them, since other features would give it another score."""


class ModelSettings(Settings):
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
    link_encoder: bool = added(False)
    """The linker has span vectors of its own, and more pair features. Every new model has it."""
    attention_heads: tuple[tuple[int, int], ...] = added(())
    """For that encoder: the (layer, head) of attention whose logits are pair features."""
    word_classes: bool = added(False)
    """Pronouns and names are told from the encoder's features, in any language, and not from lists
    of English words. Only a model that descends from `multilingual` can have it."""
    mention_threshold: float = added(0.0)
    """A candidate is linked if its mention score is above this. Where singletons do not count, it
    pays to go below 0: a wrong span that stays alone costs nothing."""

    def with_encoder_name(self, name: str) -> "ModelSettings":
        """For the same encoder in another place."""
        return self.model_copy(update={"encoder": self.encoder.model_copy(update={"name": name})})


_ATTENTION_HEADS = {
    # Those that told most about links on the dev sets of GUM and LitBank.
    "FacebookAI/roberta-base": ((7, 9), (7, 11), (7, 8), (8, 2)),
    # Those that most often pointed at an antecedent in GUM's training documents.
    "FacebookAI/xlm-roberta-base": ((7, 10), (7, 8), (8, 0), (7, 2)),
}
"""They read the output of layer 6."""


def new_design(encoder: EncoderSettings, architecture: str = "icoref") -> ModelSettings:
    """The settings of a new model over this encoder."""
    heads = _ATTENTION_HEADS.get(encoder.name, ()) if min(encoder.layers or [6]) == 6 else ()
    return ModelSettings(
        architecture=architecture, encoder=encoder, link_encoder=True, attention_heads=heads
    )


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
    encoder_rank: int = added(0, ge=0)
    """Above 0, those layers get low-rank updates of this rank, and their own weights stay."""
    encoder_learning_rate: float = Field(1e-5, gt=0)

    @model_validator(mode="after")
    def _has_layers_to_update(self) -> Self:
        if self.encoder_rank and not self.encoder_layers:
            raise ValueError("encoder_rank needs encoder_layers, to say which layers get updates")
        return self


SOURCE_TRAINING = TrainingSettings(epochs=10, learning_rate=1e-3, dropout=0.3)
"""The recipe of a new head. Fitting the source less closely adapts better afterwards."""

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
    """How a cycle turns the source model and the labels so far into the next model."""

    method: str = "head"
    """A name in `coref.training.recipes.RECIPES`, or the user's own as `module:name`."""
    parameters: dict[str, JsonValue] = added({})
    """Passed to the recipe by name."""
    mention_freedom: float = Field(1.0, ge=0)
    """For `head`, `encoder` and `adapt`: scales how far the mention scorer may move. At 0 it stays
    as it is, but for `adapt`'s threshold."""
    link_freedom: float = Field(1.0, ge=0)
    """Likewise, how far the linker may move."""
    training: TrainingSettings = TrainingSettings()
    """For `gradient` only."""

    @property
    def trains_encoder(self) -> bool:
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
"""Appendix A.2. It gives no rate of its own for the encoder, which keeps the default."""


class TrialSettings(Settings):
    """One active-learning simulation, apart from its data and its source model."""

    strategy: str = "ment-ent"
    """A name, or `name(key=value,...)` for a strategy with parameters."""
    k: PositiveInt = 50
    """Spans labelled in a cycle."""
    growth: float = added(0.0, ge=0)
    """A cycle asks for this share of the labels so far, where that is more than k. At 1, each
    cycle doubles them."""
    m: PositiveInt | None = 5
    """Documents read in a cycle, at most. `None` is unconstrained."""
    spans: PositiveInt = 300
    """The whole budget. The last cycle is shorter when k does not divide it."""
    hours: float | None = added(None, gt=0)
    """The whole budget in annotator hours, in place of `spans`."""
    costs: AnnotationCosts = added(AnnotationCosts())
    seed: int = Field(0, ge=0)
    document_rule: Literal["top-spans", "first-distinct"] = "top-spans"
    """The paper reads the documents of the top m spans; its code, the first m distinct ones."""
    fine_tuning: FineTuning = FineTuning()
    annotator_error: float = Field(0.0, ge=0, le=1)
    """The share of the simulated annotator's answers that are wrong."""

    def batch_size(self, labels_so_far: int) -> int:
        """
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
    """At inference, whatever the model was trained with."""
    scored_prefixes: PositiveInt | None = added(None)
    """For `naive-c2f`: running F1 is taken from at most this many of a document's prefixes."""
