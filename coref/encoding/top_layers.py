"""Word features from an encoder whose top layers are being trained."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from coref.devices import fastest_dtype
from coref.document import Text
from coref.encoding.cache import FeatureCache
from coref.encoding.encoder import PROBE, RUNNING_ERRORS, Encoder, as_features
from coref.encoding.tensor_cache import TensorCache
from coref.encoding.windows import Window
from coref.errors import SettingsError

GPU_WINDOWS = 4
"""In one batch. A CPU takes one."""


class TopLayers(nn.Module):
    """The frozen layers below run once for each text; their output is cached like features.

    Layers count down from the highest one that the model reads. `all` includes the embeddings.
    """

    def __init__(self, frozen: FeatureCache, count: int | Literal["all"]) -> None:
        super().__init__()
        self.frozen = frozen = frozen.exact()  # As the file of a trained encoder is loaded.
        self.encoder = Encoder(frozen.settings, frozen.device, frozen.weights, torch.float32)
        depth = max(frozen.settings.layers)
        self.cut = 0 if count == "all" else depth - count
        self._skipped = 0
        """The frozen layers that answer from the cache."""
        if count == "all":
            self.encoder.requires_grad_(True)
            return
        layers = self.encoder.layers()
        if layers is None:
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
        layers[self.cut :].requires_grad_(True)
        self._cache = TensorCache("activations", frozen.live_recipe, self.cut)
        # Architectures differ in whether a layer returns its states bare, or first in a tuple.
        outputs: list[object] = []
        with layers[0].register_forward_hook(lambda *call: outputs.append(call[-1])):
            self.encoder.hidden_states([PROBE])
        self._returns_tuple = isinstance(outputs[0], tuple)
        self._skipped = self.cut
        if not self._can_skip():
            self._skipped = 0

    def trained_weights(self) -> dict[str, Tensor]:
        """Every weight that differs from the pretrained encoder's."""
        parameters = self.encoder.network.named_parameters()
        return self.frozen.weights | {name: p.detach() for name, p in parameters if p.requires_grad}

    def forward(self, text: Text) -> Tensor:
        """[words, features]. To bound memory, the backward pass runs all batches but one again."""
        windows, device = self.encoder.windows(text), self.encoder.device
        cached = self._activations(text, windows) if self._skipped else {}
        frozen_layers = sum(layer <= self.cut for layer in self.frozen.settings.layers)
        hidden_size = self.encoder.network.config.hidden_size
        size = (len(self.frozen.settings.layers) - frozen_layers) * hidden_size
        top = torch.zeros(len(text.words), size, device=device)
        step = 1 if device.type == "cpu" else GPU_WINDOWS
        for start in range(0, len(windows), step):
            batch, below = windows[start : start + step], top.new_empty(0)
            if self._skipped:
                rows = [cached[str(number)][0] for number in range(start, start + len(batch))]
                below = nn.utils.rnn.pad_sequence(rows, batch_first=True).to(top)
            if start + step < len(windows) and torch.is_grad_enabled():
                # `checkpoint` replays dropout only on the devices of its tensor arguments, so
                # `below` must be there even when it is empty.
                states = checkpoint(self._run, batch, below, use_reentrant=False)
            else:
                states = self._run(batch, below)
            ranges, vectors = self.encoder.word_vectors(batch, states)
            parts = vectors.split([words.stop - words.start for words in ranges])
            for words, part in zip(ranges, parts, strict=True):
                top[words] = part
        if not frozen_layers:
            return top
        return torch.cat([self.frozen(text)[:, : frozen_layers * hidden_size].to(top), top], 1)

    def _run(self, windows: list[Window], below: Tensor) -> Tensor:
        device = self.encoder.device
        halved = device.type != "cpu" and fastest_dtype(device) == torch.bfloat16
        with self._starting_from(below), torch.autocast(device.type, torch.bfloat16, halved):
            hidden = self.encoder.hidden_states(windows)
        return torch.cat([hidden[i] for i in self.frozen.settings.layers if i > self.cut], 2)

    def _can_skip(self) -> bool:
        """Not where layers hand on more than their states, as T5's do, or pad, as Longformer's."""
        windows = [Window([0, 1, 2], [0, 1, 2], [0, 0, 0])]
        hidden = self.encoder.hidden_states(windows)
        try:
            with self._starting_from(hidden[self.cut]):
                return torch.allclose(
                    self.encoder.hidden_states(windows)[-1], hidden[-1], atol=1e-3
                )
        except RUNNING_ERRORS:
            return False

    def _activations(self, text: Text, windows: list[Window]) -> dict[str, Tensor]:
        def compute() -> dict[str, Tensor]:
            states = (self.frozen.encoder.hidden_states([w])[self.cut] for w in windows)
            return {str(number): as_features(state) for number, state in enumerate(states)}

        return self._cache.get_or_make(text.text_hash, compute)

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
