"""The frozen encoder's word features, computed once for each text."""

import logging
import shutil
import time
import weakref
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from uuid import uuid4

from torch import Tensor

from coref.devices import CPU, arithmetic, check_device
from coref.document import Text, in_groups
from coref.encoding import quick
from coref.encoding.encoder import Encoder
from coref.encoding.hub import resolve
from coref.encoding.placement import Device, SharedGpu
from coref.encoding.tensor_cache import TensorCache, weights_hash
from coref.settings import EncoderSettings

logger = logging.getLogger(__name__)

GPU_WORDS = 100_000
"""The words that a GPU encodes together, so that few of its batches are part empty."""
GPU_SHARE_WORDS = 6_000
"""The fewest that are worth giving to one more GPU: about one full batch."""


class FeatureCache:
    """Gives a text's features, from disk, or else from an encoder with these trained `weights`.

    Settings that ask for quick features get exact ones if the encoder is masked, since the online
    resolver computes those itself; and also, with a warning, on a device that cannot compute quick
    ones. `settings.quick` says which kind is given.
    """

    def __init__(
        self,
        settings: EncoderSettings,
        device: Device = "cpu",
        weights: Mapping[str, Tensor] | None = None,
    ) -> None:
        self.placement = device
        self.device = CPU if isinstance(device, SharedGpu) else check_device(device)
        """Where `encoder` runs."""
        self.filled_by = device.device if isinstance(device, SharedGpu) else self.device
        self.weights = {name: weight.cpu() for name, weight in (weights or {}).items()}
        is_quick = settings.quick and settings.mask == "full"
        if is_quick and (obstacle := quick.obstacle(self.filled_by)):
            is_quick = False
            logger.warning(
                "the model was fitted on quick features, but %s. It gets exact ones, which can "
                "change its F1 by some tenths of a point",
                obstacle,
            )
        self.settings = resolve(settings).model_copy(update={"quick": is_quick})
        self._held: dict[str, Tensor] = {}

    @cached_property
    def cache_key(self) -> list[object]:
        """All that the cached features depend on, but the text."""
        if self.settings.quick:
            return self._key(quick.ARITHMETIC)
        if isinstance(self.placement, SharedGpu):
            return self._key(self.placement.arithmetic)
        return self.live_cache_key

    @cached_property
    def live_cache_key(self) -> list[object]:
        """Like `cache_key`, for the features that `encoder` gives."""
        return self._key(arithmetic(self.device))

    def after_training(self, weights: Mapping[str, Tensor]) -> "FeatureCache":
        """The features of this encoder with other trained weights, cached only while it is in use.

        A sweep trains an encoder in every cycle, and never needs that one's features again.
        """
        features = FeatureCache(self.settings, self.placement, weights)
        features._cache = TensorCache("features", uuid4().hex)
        weakref.finalize(features, shutil.rmtree, features._cache.folder, ignore_errors=True)
        return features

    def holding(self, texts: Sequence[Text], features: Sequence[Tensor]) -> "FeatureCache":
        """A copy that gives these texts these features, so that they never reach the disk."""
        held = copy(self)
        held._held = dict(zip((text.text_hash for text in texts), features, strict=True))
        return held

    def __deepcopy__(self, memo: object) -> "FeatureCache":
        return self  # Nothing here is trained, so copies of a model share it.

    @cached_property
    def encoder(self) -> Encoder:
        """The encoder that gives exact features, loaded on first use."""
        return Encoder(self.settings, self.device, self.weights)

    @cached_property
    def quickest_encoder(self) -> Encoder:
        """The encoder that fills the cache, unless a shared GPU does."""
        is_quick = self.settings.quick
        return quick.quick_encoder(self.settings, self.weights) if is_quick else self.encoder

    def __call__(self, text: Text) -> Tensor:
        """A text's [words, features] in float16, memory-mapped."""
        if text.text_hash in self._held:
            return self._held[text.text_hash]
        entry = self._cache.get_or_make(
            text.text_hash, lambda: {"features": self._encode([text])[0]}
        )
        return entry["features"]

    def missing(self, texts: Iterable[Text]) -> list[Text]:
        """The distinct texts whose features are not cached."""
        distinct = {text.text_hash: text for text in texts}
        return [text for key, text in distinct.items() if key not in self._cache]

    def fill(self, texts: Iterable[Text]) -> None:
        """Encode and cache the texts that are missing, and log the progress."""
        missing = self.missing(texts)
        done, reported = 0, time.monotonic()
        for group in in_groups(missing, 0 if self.filled_by.type == "cpu" else GPU_WORDS):
            if batch := self.missing(group):  # Others may be filling too.
                for text, features in zip(batch, self._encode(batch), strict=True):
                    self._cache.put(text.text_hash, {"features": features})
            done += len(group)
            if time.monotonic() - reported > 30:
                logger.info("encoded %d of %d documents", done, len(missing))
                reported = time.monotonic()

    @cached_property
    def _cache(self) -> TensorCache:
        return TensorCache("features", self.cache_key)

    def _encode(self, texts: Sequence[Text]) -> list[Tensor]:
        if isinstance(self.placement, SharedGpu):
            return self.placement.encode(self.settings, self.weights, texts)
        return self.quickest_encoder.encode(texts, fixed_shapes=True)

    def _key(self, arithmetic: str) -> list[object]:
        settings = self.settings.model_dump(exclude={"name", "quick"})
        return [settings, weights_hash(self.weights), arithmetic]
