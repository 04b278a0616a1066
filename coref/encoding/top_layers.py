"""An encoder whose top layers are being trained, whole or by low-rank updates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from coref.devices import batch_size, fastest_dtype
from coref.document import Text
from coref.encoding import low_rank, quick
from coref.encoding.cache import FeatureCache
from coref.encoding.encoder import DUMMY_WINDOW, RUNNING_ERRORS, Encoder, as_features
from coref.encoding.tensor_cache import TensorCache
from coref.encoding.windows import Window
from coref.errors import SettingsError

GPU_WINDOWS = 4
"""The windows in one of a GPU's batches. A CPU takes one at a time."""

PADDING = 16
"""Windows in bfloat16 are padded to a multiple of this, since each new length is compiled for."""


@dataclass(frozen=True)
class Activations:
    """What the encoder made of a text before training began."""

    windows: list[Window]
    below: list[Tensor]
    """For each window, [subwords, hidden size]: the output of the frozen layers."""
    features: Tensor
    """[words, size], of those layers that the head reads and that training changes."""


class TopLayers(nn.Module):
    """An encoder with `count` trainable layers. The output of the frozen ones below is cached.

    Layers count down from the highest one that the model reads. `all` includes the embeddings. With
    a `rank`, only low-rank updates of their linear maps are trained.
    """

    def __init__(self, frozen: FeatureCache, count: int | Literal["all"], rank: int = 0) -> None:
        super().__init__()
        self.frozen, self.rank = frozen, rank
        self.encoder = Encoder(frozen.settings, frozen.device, frozen.weights, torch.float32, True)
        layers, depth = self.encoder.layers(), max(frozen.settings.layers)
        self.cut = 0 if count == "all" or (rank and layers is None) else depth - count
        if layers is None and count != "all" and not rank:
            raise SettingsError(
                f"the layers of {frozen.settings.name}, a "
                f"{self.encoder.network.config.model_type} model, cannot be trained apart; set "
                "encoder_layers to all"
            )
        if self.cut < 0:
            raise SettingsError(
                f"cannot train the top {count} layers of {frozen.settings.name}, of which the "
                f"model runs {depth}; set encoder_layers to fewer, or to all"
            )
        self._skipped = 0
        """The number of frozen layers whose output comes from the cache."""
        if layers is not None and self.cut:
            self._skip(layers)
        trained = layers[self.cut :] if layers is not None else self.encoder.network
        if rank and layers is not None and frozen.settings.quick:
            from coref.encoding.int8 import use_in_training

            for name, int8 in quick.int8_maps(self.encoder).items():
                use_in_training(layers.get_submodule(name), int8)
        if rank:
            low_rank.add_updates(self.encoder.network, [trained], rank)
        else:
            (self.encoder if count == "all" else trained).requires_grad_(True)
        key = frozen.cache_key if rank and frozen.settings.quick else frozen.live_cache_key
        self._cache = TensorCache("activations", key, self.cut, self._skipped)

    def trained_weights(self) -> dict[str, Tensor]:
        """A copy of all that differs from the pretrained encoder's weights."""
        network = self.encoder.network
        if self.rank:
            weights = low_rank.with_updates(self.frozen.weights, network)
        else:
            new = {name: w.detach() for name, w in network.named_parameters() if w.requires_grad}
            weights = low_rank.with_replacements(self.frozen.weights, new)
        return {name: weight.to("cpu", copy=True) for name, weight in weights.items()}

    @torch.no_grad()
    def activations(self, text: Text) -> Activations:
        """What `forward` needs for a text. Call it in evaluation mode, before any weight moves."""
        windows = self.encoder.windows(text)

        def compute() -> dict[str, Tensor]:
            entry, features = {}, self._no_features(len(text.words))
            for number, window in enumerate(windows):
                hidden = self._hidden_states([window])
                below = hidden[self.cut][0]
                entry[str(number)] = as_features(below if self._skipped else below[:0])
                words, vectors = self.encoder.word_features(window, self._read(hidden)[0])
                features[words] = vectors.float()
            return entry | {"features": features.half()}

        entry = self._cache.get_or_make(text.text_hash, compute)
        return Activations(windows, [entry[str(n)] for n in range(len(windows))], entry["features"])

    def forward(self, start: Activations) -> Tensor:
        """[words, features]: how far training has moved each word's features.

        To bound memory, the backward pass runs all batches but one again.
        """
        top = self._no_features(len(start.features))
        step = 1 if top.is_cpu else batch_size(GPU_WINDOWS)
        for first in range(0, len(start.windows), step):
            batch = start.windows[first : first + step]
            below = nn.utils.rnn.pad_sequence(start.below[first : first + step], True).to(top)
            if first + step < len(start.windows) and torch.is_grad_enabled():
                # `checkpoint` replays dropout only on the devices of its tensor arguments, so
                # `below` must be there even when it is empty.
                states = checkpoint(self._run, batch, below, use_reentrant=False)
            else:
                states = self._run(batch, below)
            ranges, vectors = self.encoder.word_vectors(batch, states)
            parts = vectors.split([words.stop - words.start for words in ranges])
            for words, part in zip(ranges, parts, strict=True):
                top[words] = part
        unchanged = self.encoder.feature_size - top.shape[1]
        return nn.functional.pad(top - start.features.to(top), (unchanged, 0))

    def read(self, window: Window, masked: bool = False) -> tuple[slice, Tensor]:
        """A window's words and their features as the encoder now stands, with nothing cached."""
        encoder, device = self.encoder, self.encoder.device
        halved = fastest_dtype(device) == torch.bfloat16
        length = len(encoder.subwords.opening + window.ids + encoder.subwords.closing)
        padded = min(length + -length % PADDING, encoder.settings.window)
        with torch.autocast(device.type, torch.bfloat16, halved):
            hidden = encoder.hidden_states([window], padded * halved, masked)
        states = torch.cat([hidden[layer] for layer in self.frozen.settings.layers], 2)
        (words,), vectors = encoder.word_vectors([window], states)
        return words, vectors

    def prepare_to_read(self) -> None:
        """Round the frozen linear maps once, where `read` would round them for every window."""
        if fastest_dtype(self.encoder.device) == torch.bfloat16:
            for part in self.encoder.network.modules():
                if isinstance(part, nn.Linear) and not part.weight.requires_grad:
                    part.bfloat16()

    def _no_features(self, words: int) -> Tensor:
        layers = sum(layer > self.cut for layer in self.frozen.settings.layers)
        size = layers * self.encoder.network.config.hidden_size
        return torch.zeros(words, size, device=self.encoder.device)

    def _read(self, hidden: tuple[Tensor, ...]) -> Tensor:
        return torch.cat([hidden[i] for i in self.frozen.settings.layers if i > self.cut], 2)

    def _hidden_states(self, windows: list[Window]) -> tuple[Tensor, ...]:
        device = self.encoder.device
        halved = device.type != "cpu" and fastest_dtype(device) == torch.bfloat16
        with torch.autocast(device.type, torch.bfloat16, halved):
            return self.encoder.hidden_states(windows)

    def _run(self, windows: list[Window], below: Tensor) -> Tensor:
        with self._starting_from(below):
            return self._read(self._hidden_states(windows))

    def _skip(self, layers: nn.ModuleList) -> None:
        """Arrange to skip the frozen layers, if that gives the same states. For T5 it does not."""
        # Architectures differ in whether a layer returns its states bare, or first in a tuple.
        outputs: list[object] = []
        with layers[0].register_forward_hook(lambda *call: outputs.append(call[-1])):
            self.encoder.hidden_states([DUMMY_WINDOW])
        self._returns_tuple = isinstance(outputs[0], tuple)
        windows = [Window([0, 1, 2], [0, 1, 2], [0, 0, 0])]
        hidden = self.encoder.hidden_states(windows)
        self._skipped = self.cut
        try:
            with self._starting_from(hidden[self.cut]):
                last = self.encoder.hidden_states(windows)[-1]
                self._skipped *= torch.allclose(last, hidden[-1], atol=1e-3)
        except RUNNING_ERRORS:
            self._skipped = 0

    @contextmanager
    def _starting_from(self, states: Tensor) -> Iterator[None]:
        """Have the frozen layers answer with their cached output instead of running."""
        skipped: Any = list(self.encoder.layers() or [])[: self._skipped]
        for layer in skipped:
            layer.forward = lambda *_, **__: (states, None) if self._returns_tuple else states
        try:
            yield
        finally:
            for layer in skipped:
                del layer.forward
