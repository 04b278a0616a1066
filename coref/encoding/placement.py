"""Where a model runs and what fills its cache, and the words in which a run records that."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import torch
from torch import Tensor

from coref.devices import CPU, GPU, arithmetic, check_device, cuda_problem, describe
from coref.document import Text
from coref.encoding.encoder import Encoder
from coref.encoding.quick import ARITHMETIC
from coref.encoding.tensor_cache import weights_hash
from coref.settings import EncoderSettings


class SharedGpu:
    """A GPU that only encodes, given in place of a device to models that run on the CPU.

    It holds one encoder at a time, however many models use it.
    """

    def __init__(self, device: str = GPU) -> None:
        self.device = torch.device(device)
        self._held: dict[tuple[EncoderSettings, str], Encoder] = {}

    @cached_property
    def arithmetic(self) -> str:
        """The GPU's type and precision."""
        return arithmetic(self.device)

    @cached_property
    def description(self) -> str:
        """The GPU's arithmetic and name."""
        return describe(self.device)

    def encode(
        self, settings: EncoderSettings, weights: Mapping[str, Tensor], texts: Sequence[Text]
    ) -> list[Tensor]:
        """The texts' features, from the encoder with these settings and trained weights."""
        key = settings, weights_hash(weights)
        if key not in self._held:
            self._held.clear()
            self._held[key] = Encoder(settings, check_device(self.device), weights)
        return self._held[key].encode(texts, fixed_shapes=True)


Device = str | torch.device | SharedGpu

_FEATURES_BY = ", with features by "


def describe_device(device: Device, quick: bool = False) -> str:
    """A device as a run records it, such as `cuda bfloat16 (NVIDIA L4)`, and any quick features."""
    if isinstance(device, SharedGpu):
        return describe(CPU) + _FEATURES_BY + device.description
    return describe(check_device(device)) + (_FEATURES_BY + ARITHMETIC) * quick


def had_quick_features(recorded: str) -> bool:
    """Whether a run used quick features, by what `describe_device` recorded."""
    return recorded.endswith(ARITHMETIC)


def nearest_device(recorded: str, has_gpu: bool = True) -> Device:
    """This machine's closest match to the device that `describe_device` recorded."""
    if not has_gpu or had_quick_features(recorded):
        return "cpu"
    if _FEATURES_BY in recorded and not cuda_problem():
        return SharedGpu()
    return "cpu" if recorded.startswith("cpu") else "auto"
