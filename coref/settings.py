"""Validated settings for encoders, models, training and active learning. Imports no torch."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

Mask = Literal["full", "masked"]


class Settings(BaseModel):
    """Immutable, and refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class EncoderSettings(Settings):
    name: str = "FacebookAI/roberta-base"
    """A Hugging Face model name, or a folder."""
    layers: tuple[PositiveInt, ...] = ()
    """The layers whose outputs are concatenated. Left out, they follow from the depth."""
    window: int = Field(512, ge=16)
    """Subwords in one pass, cut down to what the encoder allows."""
    context: float = Field(0.25, ge=0, le=0.75)
    """The share of a window that repeats the text before it."""
    mask: Mask = "full"
    """Under `masked`, a word sees its own and earlier sentences only."""


class ModelSettings(Settings):
    architecture: Literal["icoref", "c2f"] = "icoref"
    encoder: EncoderSettings = EncoderSettings()


class TrainingSettings(Settings):
    """Training on fully labelled documents: a source model, or a domain's ceiling."""

    epochs: PositiveInt = 12


class FineTuning(Settings):
    """How a cycle turns the source model and the labels so far into the next model."""

    method: Literal["adapt", "threshold", "gradient"] = "adapt"


class TrialSettings(Settings):
    """One active-learning simulation, apart from its data and its source model."""

    strategy: str = "ment-ent"
    k: PositiveInt = 50
    """Spans labelled in a cycle."""
    m: PositiveInt | None = 5
    """Documents read in a cycle, at most. `None` is unconstrained."""
    spans: PositiveInt = 300
    """The whole budget. The last cycle is shorter when k does not divide it."""
    seed: int = Field(0, ge=0)
    document_rule: Literal["top-spans", "first-distinct"] = "top-spans"
    """The paper reads the documents of the top m spans; its code, the first m distinct ones."""
    fine_tuning: FineTuning = FineTuning()
