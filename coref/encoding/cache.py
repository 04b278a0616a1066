"""The frozen encoder's word features, computed once for each text."""

import logging
import time
from collections.abc import Iterable, Mapping
from functools import cached_property

import torch
from torch import Tensor

from coref.document import Text
from coref.encoding.encoder import GPU_BATCH, Encoder, check_device
from coref.encoding.hub import resolve
from coref.encoding.tensor_cache import TensorCache, weights_hash
from coref.settings import EncoderSettings

logger = logging.getLogger(__name__)


class FeatureCache:
    """Keyed by the text, the encoder's weights, its layers, its windows and its mask."""

    def __init__(
        self,
        settings: EncoderSettings,
        device: str | torch.device = "cpu",
        weights: Mapping[str, Tensor] | None = None,
    ) -> None:
        self.settings, self.device = resolve(settings), check_device(device)
        self.weights = dict(weights or {})
        self.recipe = [self.settings.model_dump(exclude={"name"}), weights_hash(self.weights)]
        self._cache = TensorCache("features", self.recipe)

    def __deepcopy__(self, memo: object) -> "FeatureCache":
        return self  # Nothing here is trained, so copies of a model share it.

    @cached_property
    def encoder(self) -> Encoder:
        """Loaded only when a text is missing."""
        return Encoder(self.settings, self.device, self.weights)

    def __call__(self, text: Text) -> Tensor:
        """[words, features] in float16, memory-mapped."""
        entry = self._cache.get_or_make(
            text.text_hash, lambda: {"features": self.encoder.encode([text])[0]}
        )
        return entry["features"]

    def missing(self, texts: Iterable[Text]) -> list[Text]:
        distinct = {text.text_hash: text for text in texts}
        return [text for key, text in distinct.items() if key not in self._cache]

    def fill(self, texts: Iterable[Text]) -> None:
        missing = self.missing(texts)
        group = GPU_BATCH if self.device.type == "cuda" else 1
        reported = time.monotonic()
        for start in range(0, len(missing), group):
            batch = self.missing(missing[start : start + group])  # Others may be filling too.
            for text, features in zip(batch, self.encoder.encode(batch), strict=True):
                self._cache.put(text.text_hash, {"features": features})
            if time.monotonic() - reported > 30:
                logger.info("encoded %d of %d documents", start + len(batch), len(missing))
                reported = time.monotonic()
