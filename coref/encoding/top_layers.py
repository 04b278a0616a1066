"""Word features from an encoder whose top layers are being trained."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from coref.document import Text
from coref.encoding.cache import FeatureCache
from coref.encoding.encoder import Encoder
from coref.encoding.tensor_cache import TensorCache
from coref.encoding.windows import Window
from coref.errors import SettingsError


class TopLayers(nn.Module):
    """The frozen layers below run once for each text; their output is cached like features.

    Layers count down from the highest one that the model reads. `all` includes the embeddings.
    """

    def __init__(self, frozen: FeatureCache, count: int | Literal["all"]) -> None:
        super().__init__()
        self.frozen = frozen
        self.encoder = Encoder(frozen.settings, frozen.device, frozen.weights, torch.float32)
        depth = max(frozen.settings.layers)
        self.cut = 0 if count == "all" else depth - count
        if count == "all":
            self.encoder.requires_grad_(True)
            return
        layers = self.encoder.layers()
        if layers is None or self.cut < 0:
            raise SettingsError(
                f"cannot train the top {count} layers of {frozen.settings.name}, of which the "
                f"model runs {depth}; set encoder_layers to fewer, or to all"
            )
        layers[self.cut :].requires_grad_(True)
        self._cache = TensorCache("activations", frozen.recipe, self.cut)
        # Architectures differ in whether a layer returns its states bare, or first in a tuple.
        outputs: list[object] = []
        with layers[0].register_forward_hook(lambda *call: outputs.append(call[-1])):
            self.encoder.hidden_states([Window([0], [0], [0])])
        self._returns_tuple = isinstance(outputs[0], tuple)

    def trained_weights(self) -> dict[str, Tensor]:
        """Every weight that differs from the pretrained encoder's."""
        parameters = self.encoder.network.named_parameters()
        return self.frozen.weights | {name: p.detach() for name, p in parameters if p.requires_grad}

    def forward(self, text: Text) -> Tensor:
        """[words, features]. Each window is recomputed in the backward pass, to bound memory."""
        windows = self.encoder.windows(text)
        below = self._activations(text, windows) if self.cut else {}
        frozen_layers = sum(layer <= self.cut for layer in self.frozen.settings.layers)
        hidden_size = self.encoder.network.config.hidden_size
        size = (len(self.frozen.settings.layers) - frozen_layers) * hidden_size
        top = torch.zeros(len(text.words), size, device=self.frozen.device)
        for number, window in enumerate(windows):
            states = checkpoint(self._run, window, below.get(str(number)), use_reentrant=False)
            words, vectors = self.encoder.word_vectors(window, states)
            top[words] = vectors
        if not frozen_layers:
            return top
        return torch.cat([self.frozen(text)[:, : frozen_layers * hidden_size].to(top), top], 1)

    def _run(self, window: Window, below: Tensor | None) -> Tensor:
        device = self.frozen.device
        with (
            self._starting_from(below),
            torch.autocast(device.type, torch.bfloat16, device.type == "cuda"),
        ):
            hidden = self.encoder.hidden_states([window])
        return torch.cat([hidden[i][0] for i in self.frozen.settings.layers if i > self.cut], 1)

    def _activations(self, text: Text, windows: list[Window]) -> dict[str, Tensor]:
        def compute() -> dict[str, Tensor]:
            states = (self.frozen.encoder.hidden_states([w])[self.cut] for w in windows)
            return {str(number): state.half() for number, state in enumerate(states)}

        return self._cache.get_or_make(text.text_hash, compute)

    @contextmanager
    def _starting_from(self, below: Tensor | None) -> Iterator[None]:
        """Have the frozen layers answer with their cached output instead of running."""
        if below is None:
            yield
            return
        states = below.to(self.frozen.device, torch.float32)
        skipped: Any = list(self.encoder.layers() or [])[: self.cut]
        for layer in skipped:
            layer.forward = lambda *_, **__: (states, None) if self._returns_tuple else states
        try:
            yield
        finally:
            for layer in skipped:
                del layer.forward
