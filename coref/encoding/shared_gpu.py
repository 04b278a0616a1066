"""A GPU that only encodes, for models that do all else on the CPU."""

import logging
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from coref.devices import CPU, check_device, cuda_problem, describe
from coref.document import Text
from coref.encoding.encoder import Encoder
from coref.encoding.tensor_cache import weights_hash
from coref.settings import EncoderSettings

logger = logging.getLogger(__name__)


class SharedGpu:
    """Goes wherever a device does. It holds one encoder at a time, however many models use it."""

    def __init__(self, device: str = "cuda") -> None:
        self.device = torch.device(device)
        self._held: dict[tuple[EncoderSettings, str], Encoder] = {}

    def encode(
        self, settings: EncoderSettings, weights: Mapping[str, Tensor], texts: Sequence[Text]
    ) -> list[Tensor]:
        key = settings, weights_hash(weights)
        if key not in self._held:
            self._held.clear()
            self._held[key] = Encoder(settings, check_device(self.device), weights)
        return self._held[key].encode(texts, fixed_shapes=True)


Device = str | torch.device | SharedGpu

_FEATURES_BY = ", with features by "


def describe_device(device: Device) -> str:
    """As a run records it, such as `cuda bfloat16 (NVIDIA L4)`."""
    if isinstance(device, SharedGpu):
        return describe(CPU) + _FEATURES_BY + describe(device.device)
    return describe(check_device(device))


def nearest_device(recorded: str) -> Device:
    """As near as this machine comes to what `describe_device` said."""
    if _FEATURES_BY in recorded and not cuda_problem():
        return SharedGpu()
    return "cpu" if recorded.startswith("cpu") else "auto"


def warn_if_moved(recorded: str, now: str) -> None:
    if now != recorded:
        logger.warning(
            "the cell was scored on %s, and is rebuilt on %s; rounding may change its model",
            *(recorded or "a device that was not recorded", now),
        )
