"""Runs a Hugging Face encoder over a text of any length, and returns a vector for each word."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from coref.document import Text
from coref.encoding.hub import fetch_encoder, resolve
from coref.encoding.subwords import Subwords
from coref.encoding.windows import NO_WORD, Window, plan_windows
from coref.errors import ModelError, SettingsError
from coref.settings import EncoderSettings

GPU_BATCH = 32


def check_device(device: str | torch.device) -> torch.device:
    """`auto` is CUDA where there is one."""
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=device).device
    except (AssertionError, RuntimeError) as error:
        raise SettingsError(f"cannot use the device {str(device)!r}; try cpu or auto") from error


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it, which about doubles the speed on a CPU."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


class Encoder(nn.Module):
    """`weights` replace pretrained ones, for a model whose encoder was trained."""

    def __init__(
        self,
        settings: EncoderSettings,
        device: torch.device,
        weights: Mapping[str, Tensor] | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        from transformers import AutoModel, AutoTokenizer, logging

        super().__init__()
        self.settings, self.device = resolve(settings), device
        folder = fetch_encoder(settings)
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            self.subwords = Subwords(AutoTokenizer.from_pretrained(folder))
            with torch.random.fork_rng([]):  # Unused parts are initialised at random.
                network = AutoModel.from_pretrained(folder, dtype=dtype or fastest_dtype(device))
        except Exception as error:  # Each file format's reader has its own error types.
            raise ModelError(f"cannot load the encoder {settings.name!r}: {error}") from error
        self.network = network.get_encoder() if network.config.is_encoder_decoder else network
        self.network.load_state_dict(weights or {}, strict=False)
        if (layers := self.layers(self.network.config.num_hidden_layers)) is not None:
            del layers[max(self.settings.layers) :]
        self.requires_grad_(False).eval().to(device)
        if self.settings.mask == "masked" and not self._hides_the_future():
            raise ModelError(
                f"the encoder {settings.name!r} cannot hide later sentences from earlier ones; "
                "use it with the mask `full`, or choose another"
            )

    def layers(self, depth: int | None = None) -> nn.ModuleList | None:
        """The stack of layers that run, for architectures that keep it in one list."""
        depth = depth or max(self.settings.layers)
        lists = (module for module in self.modules() if isinstance(module, nn.ModuleList))
        return next((layers for layers in lists if len(layers) == depth), None)

    @property
    def room(self) -> tuple[int, int]:
        """The subwords that a window holds, and how many of them may repeat earlier text."""
        capacity = self.settings.window - len(self.subwords.opening) - len(self.subwords.closing)
        return capacity, int(capacity * self.settings.context)

    def windows(self, text: Text) -> list[Window]:
        return plan_windows(self.subwords.sentences(text), *self.room)

    @torch.no_grad()
    def encode(self, texts: Sequence[Text], batch: int | None = None) -> list[Tensor]:
        """[words, layers * hidden size] for each text, in float16 on the CPU.

        A CPU takes one window at a time, so that a text's features never depend on its company.
        """
        batch = batch or (GPU_BATCH if self.device.type == "cuda" else 1)
        size = len(self.settings.layers) * self.network.config.hidden_size
        features = [torch.zeros(len(text.words), size, dtype=torch.float16) for text in texts]
        work = [(i, window) for i, text in enumerate(texts) for window in self.windows(text)]
        for start in range(0, len(work), batch):
            owners, windows = zip(*work[start : start + batch], strict=True)
            chosen = self.chosen_states(windows)
            for owner, window, states in zip(owners, windows, chosen, strict=True):
                words, vectors = self.word_features(window, states)
                features[owner][words] = vectors.cpu()
        return features

    def chosen_states(self, windows: Sequence[Window]) -> Tensor:
        """[windows, subwords, layers * hidden size], of the layers that the head reads."""
        hidden = self.hidden_states(windows)
        return torch.cat([hidden[layer] for layer in self.settings.layers], 2)

    def word_features(self, window: Window, states: Tensor) -> tuple[slice, Tensor]:
        """`word_vectors` in float16, as the head gets them from a frozen encoder."""
        words, vectors = self.word_vectors(window, states)
        return words, vectors.clamp(-6e4, 6e4).half()

    def hidden_states(self, windows: Sequence[Window]) -> tuple[Tensor, ...]:
        """[windows, subwords, hidden size] for the embeddings and then for each layer."""
        opening, closing = self.subwords.opening, self.subwords.closing
        rows = [torch.tensor(opening + window.ids + closing) for window in windows]
        ids = nn.utils.rnn.pad_sequence(rows, True, self.subwords.padding)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        masked = self.settings.mask == "masked"
        attention = self._sentence_mask(windows, ids.shape[1]) if masked else mask.to(self.device)
        inputs = {"input_ids": ids.to(self.device), "attention_mask": attention}
        return tuple(self.network(**inputs, output_hidden_states=True).hidden_states)

    def word_vectors(self, window: Window, states: Tensor) -> tuple[slice, Tensor]:
        """The words of a window, and the mean of each one's subword states."""
        positions = [i for i, word in enumerate(window.words) if word != NO_WORD]
        words = [window.words[i] for i in positions]
        if not words:
            return slice(0), states[:0].float()
        index = torch.tensor([positions, words], device=states.device)
        subwords = states.index_select(0, index[0] + len(self.subwords.opening)).float()
        word = index[1] - words[0]
        sums = subwords.new_zeros(words[-1] - words[0] + 1, states.shape[1])
        vectors = sums.index_add(0, word, subwords) / word.bincount()[:, None]
        return slice(words[0], words[-1] + 1), vectors

    def _sentence_mask(self, windows: Sequence[Window], length: int) -> Tensor | dict[str, Tensor]:
        """[windows, 1, subwords, subwords], additive: nothing attends to a later sentence."""
        sentence = torch.full((len(windows), length), 2**40)
        start = len(self.subwords.opening)
        sentence[:, :start] = -1
        for row, window in zip(sentence, windows, strict=True):
            row[start : start + len(window.ids)] = torch.tensor(window.sentences)
        later = sentence[:, None, None, :] > sentence[:, None, :, None]
        config, dtype = self.network.config, self.network.dtype

        def hiding(hidden: Tensor) -> Tensor:
            return hidden.to(self.device, dtype) * torch.finfo(dtype).min

        if config.model_type != "modernbert":
            return hiding(later)
        # Given one mask, its local layers would use it in place of their own.
        far = (torch.arange(length)[:, None] - torch.arange(length)).abs() > config.sliding_window
        return {"full_attention": hiding(later), "sliding_attention": hiding(later | far)}

    def _hides_the_future(self) -> bool:
        """Some architectures cannot take the mask, and some see past it, as by a convolution."""
        windows = [self.windows(Text("", (("it",), (last,))))[0] for last in ("a", "9")]
        try:
            one, other = (self.hidden_states([window])[-1][0] for window in windows)
        except (IndexError, RuntimeError, TypeError, ValueError):
            return False
        first_word = len(self.subwords.opening)
        return torch.allclose(one[first_word], other[first_word], atol=1e-5)
