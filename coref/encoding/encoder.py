"""Runs a Hugging Face encoder over a text of any length, and returns a vector for each word."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from coref.devices import batch_size, fastest_dtype, within_memory
from coref.document import Text
from coref.encoding.checkpoints import layer_stack, load_network, load_subwords
from coref.encoding.hub import resolve
from coref.encoding.windows import NO_WORD, Window, plan_batches, plan_windows
from coref.errors import ModelError
from coref.settings import EncoderSettings

GPU_SUBWORDS = 8192
"""The subwords in one of a GPU's batches, padding included."""

Each = Callable[..., Iterable[Any]]

DUMMY_WINDOW = Window([0], [NO_WORD], [0])
RUNNING_ERRORS = (AssertionError, AttributeError, IndexError, RuntimeError, TypeError, ValueError)
"""What architectures raise for input that they were not made for."""


class Encoder(nn.Module):
    """A pretrained network and its tokeniser. Raises ModelError if it cannot encode text.

    `weights` replace pretrained ones, for a model whose encoder was trained. A `trainable` encoder
    has dropout, and the layers that peft expects.
    """

    def __init__(
        self,
        settings: EncoderSettings,
        device: torch.device,
        weights: Mapping[str, Tensor] | None = None,
        dtype: torch.dtype | None = None,
        trainable: bool = False,
    ) -> None:
        super().__init__()
        self.settings, self.device = resolve(settings), device
        dtype = dtype or fastest_dtype(device)
        if device.type != "cpu":
            # From the H100 on, torch prefers cuDNN's attention, which compiles for each new shape.
            torch.backends.cuda.enable_cudnn_sdp(False)
        self.network = load_network(self.settings, dtype, weights or {}, trainable)
        self.subwords = load_subwords(self.settings)
        self.requires_grad_(False).eval().to(device)
        if self.settings.mask == "full":
            self._check_runs()
        elif not self._hides_the_future():
            raise ModelError(
                f"the encoder {settings.name!r} cannot hide later sentences from earlier ones; "
                "use it with the mask `full`, or choose another"
            )

    def layers(self) -> nn.ModuleList | None:
        """The layers that run, or None if the architecture does not keep them in one list."""
        return layer_stack(self.network, max(self.settings.layers))

    @property
    def feature_size(self) -> int:
        return len(self.settings.layers) * self.network.config.hidden_size

    @property
    def room(self) -> tuple[int, int]:
        """The subwords that a window holds, and how many of them may repeat earlier text."""
        capacity = self.settings.window - len(self.subwords.opening) - len(self.subwords.closing)
        return capacity, int(capacity * self.settings.context)

    def windows(self, text: Text) -> list[Window]:
        return plan_windows(self.subwords.sentences(text), *self.room)

    @torch.no_grad()
    def encode(
        self, texts: Sequence[Text], fixed_shapes: bool = False, each: Each = map
    ) -> list[Tensor]:
        """[words, layers * hidden size] for each text, in float16 on the CPU.

        A CPU takes one window at a time, so that a text's features never depend on the other texts.
        `fixed_shapes` pads a GPU's batches for the same reason, which wastes work on a few texts.
        `each` runs a CPU's windows, and may be the `map` of a pool of threads.
        """
        features = [torch.zeros(len(t.words), self.feature_size, dtype=torch.half) for t in texts]
        work = [(i, window) for i, text in enumerate(texts) for window in self.windows(text)]
        windows = [window for _, window in work]
        if self.device.type == "cpu":
            for at, (words, vectors) in enumerate(each(self._alone, windows)):
                features[work[at][0]][words] = vectors
            return features

        def encode_batches() -> None:
            for members, states in self._batches(windows, fixed_shapes):
                ranges, vectors = self.word_vectors([windows[at] for at in members], states)
                parts = as_features(vectors).cpu().split([w.stop - w.start for w in ranges])
                for member, words, part in zip(members, ranges, parts, strict=True):
                    features[work[member][0]][words] = part

        within_memory(encode_batches)
        return features

    @torch.no_grad()
    def _alone(self, window: Window) -> tuple[slice, Tensor]:
        return self.word_features(window, self.chosen_states([window])[0])

    def chosen_states(self, windows: Sequence[Window], length: int = 0) -> Tensor:
        """[windows, subwords, layers * hidden size], of the layers that the head reads."""
        hidden = self.hidden_states(windows, length)
        return torch.cat([hidden[layer] for layer in self.settings.layers], 2)

    def word_features(self, window: Window, states: Tensor) -> tuple[slice, Tensor]:
        """One window's `word_vectors`, as the head gets them from a frozen encoder."""
        (words,), vectors = self.word_vectors([window], states[None])
        return words, as_features(vectors)

    def hidden_states(
        self, windows: Sequence[Window], length: int = 0, masked: bool = False
    ) -> tuple[Tensor, ...]:
        """[windows, subwords, hidden size] for the embeddings and then for each layer.

        The windows are padded to the longest of them, or to `length`. With `masked`, later
        sentences are hidden whatever the settings say.
        """
        rows = [self.subwords.opening + window.ids + self.subwords.closing for window in windows]
        length = max(length, *map(len, rows))
        mask = np.arange(length) < np.array([len(row) for row in rows])[:, None]
        ids = np.full(mask.shape, self.subwords.padding, dtype=np.int64)
        ids[mask] = np.concatenate(rows)
        masked |= self.settings.mask == "masked"
        attention = self._sentence_mask(windows, length) if masked else self._upload(mask)
        inputs = {"input_ids": self._upload(ids), "attention_mask": attention}
        return tuple(self.network(**inputs, output_hidden_states=True).hidden_states)

    def word_vectors(self, windows: Sequence[Window], states: Tensor) -> tuple[list[slice], Tensor]:
        """The words of each window, and [all those words, size]: the means of their subwords.

        `states` are [windows, subwords, size].
        """
        ranges, positions, counts = [], [], []
        for row, window in enumerate(windows):
            owners = np.array(window.words, dtype=np.int64)
            (own,) = np.nonzero(owners != NO_WORD)
            words, pieces = np.unique(owners[own], return_counts=True)
            ranges.append(slice(int(words[0]), int(words[-1]) + 1) if len(words) else slice(0, 0))
            positions.append(own + len(self.subwords.opening) + row * states.shape[1])
            counts.append(pieces)
        index, sizes = (self._upload(np.concatenate(parts)) for parts in (positions, counts))
        # Unlike `index_add`, this sums in one order on a GPU too.
        sums = nn.functional.embedding_bag(
            index, states.flatten(0, 1).float(), sizes.cumsum(0) - sizes, mode="sum"
        )
        return ranges, sums / sizes[:, None]

    def _batches(
        self, windows: Sequence[Window], fixed_shapes: bool
    ) -> Iterator[tuple[list[int], Tensor]]:
        """Yield each batch's positions among the windows, and its `chosen_states`.

        A word cut between two windows gets the second's vector, since the first, being full, runs
        first.
        """
        special = self.settings.window - self.room[0]
        lengths = [len(window.ids) + special for window in windows]
        subwords = batch_size(GPU_SUBWORDS, 2 * self.settings.window)
        for members, rows, length in plan_batches(lengths, self.settings.window, subwords):
            batch = [windows[member] for member in members]
            if fixed_shapes:
                yield (
                    members,
                    self.chosen_states(batch + [DUMMY_WINDOW] * (rows - len(batch)), length),
                )
            else:
                yield members, self.chosen_states(batch)

    def _upload(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _sentence_mask(self, windows: Sequence[Window], length: int) -> Tensor | dict[str, Tensor]:
        """[windows, 1, subwords, subwords], additive: nothing attends to a later sentence."""
        sentence = torch.full((len(windows), length), 2**40)
        start = len(self.subwords.opening)
        sentence[:, :start] = -1
        for row, window in zip(sentence, windows, strict=True):
            row[start : start + len(window.ids)] = torch.tensor(window.sentences)
        sentence = sentence.to(self.device)
        later = sentence[:, None, None, :] > sentence[:, None, :, None]
        config, dtype = self.network.config, self.network.dtype

        def hiding(hidden: Tensor) -> Tensor:
            return hidden.to(dtype) * torch.finfo(dtype).min

        if config.model_type != "modernbert":
            return hiding(later)
        # Given one mask, its local layers would use it in place of their own.
        positions = torch.arange(length, device=self.device)
        far = (positions[:, None] - positions).abs() > config.sliding_window
        return {"full_attention": hiding(later), "sliding_attention": hiding(later | far)}

    def _check_runs(self) -> None:
        kind = f"{self.settings.name!r}, a {self.network.config.model_type} model,"
        try:
            shape = self.chosen_states([DUMMY_WINDOW]).shape
        except RUNNING_ERRORS as error:
            raise ModelError(f"{kind} cannot be run as an encoder of text: {error}") from error
        if shape[1] != self.settings.window - self.room[0] + 1:
            raise ModelError(f"{kind} does not give one vector for each subword; choose another")

    def _hides_the_future(self) -> bool:
        """Whether the mask works. Some architectures refuse it, and some see past it."""
        windows = [self.windows(Text("", (("it",), (last,))))[0] for last in ("a", "9")]
        try:
            one, other = (self.hidden_states([window])[-1][0] for window in windows)
        except RUNNING_ERRORS:
            return False
        first_word = len(self.subwords.opening)
        return torch.allclose(one[first_word], other[first_word], atol=1e-5)


def as_features(vectors: Tensor) -> Tensor:
    """Vectors in float16, clamped to its range, which a few of T5's activations exceed."""
    return vectors.clamp(-6e4, 6e4).half()
