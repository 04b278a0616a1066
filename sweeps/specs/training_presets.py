"""The presets of `corefsweep train`, and how its flags change them."""

from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import ValidationError

from coref.errors import SettingsError
from coref.settings import (
    LOW_RANK_TRAINING,
    PAPER_FINE_TUNING,
    SOURCE_TRAINING,
    EncoderSettings,
    Settings,
    TrainingSettings,
)

SettingsT = TypeVar("SettingsT", bound=Settings)


@dataclass(frozen=True)
class TrainingPreset:
    """An encoder and a way to train. `singletons`, if set, overrides the corpus's own rule."""

    encoder: EncoderSettings
    training: TrainingSettings
    singletons: bool | None = None


TRAINING_PRESETS = {
    "source": TrainingPreset(EncoderSettings(), SOURCE_TRAINING),
    "target": TrainingPreset(EncoderSettings(), TrainingSettings()),
    "encoder": TrainingPreset(EncoderSettings(), LOW_RANK_TRAINING),
    "ontonotes": TrainingPreset(
        EncoderSettings(name="SpanBERT/spanbert-large-cased", layers=(24,)),
        PAPER_FINE_TUNING.training,
        singletons=False,
    ),
}


def with_flags(settings: SettingsT, **flags: Any) -> SettingsT:
    """The settings, with each flag that was given in place of the field of that name."""
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return type(settings).model_validate(dict(settings) | given)
    except ValidationError as error:
        problem = error.errors()[0]
        flag = str(problem["loc"][0]).replace("_", "-")
        raise SettingsError(f"--{flag}: {problem['msg']}, not {problem['input']!r}") from None
