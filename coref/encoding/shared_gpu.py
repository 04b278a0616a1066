"""A GPU that only encodes, for models that do all else on the CPU."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from coref.devices import check_device
from coref.document import Text
from coref.encoding.encoder import Encoder
from coref.encoding.tensor_cache import weights_hash
from coref.settings import EncoderSettings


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
