"""Word features for a text that arrives a block of sentences at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Protocol

import torch
from torch import Tensor

from coref.document import Text
from coref.encoding.encoder import Encoder
from coref.encoding.windows import NO_WORD, Window, plan_windows
from coref.online.key_values import Past, can_extend, extend


class Reader(Protocol):
    def read(self, block: Text) -> tuple[Tensor, "Reader"]:
        """The block's features, and a reader for what follows it. This one is left as it was."""
        ...


@dataclass(frozen=True)
class LiveReader:
    """Holds one window. The sentences of a block see each other, and the window before them.

    Blocks of one sentence under the mask give the features of `Encoder.encode`.
    """

    encoder: Encoder
    window: Window = field(default_factory=Window)
    """None of it stands for a word any more, and its `sentences` number blocks."""
    past: Past = ()
    speaker: str = ""

    @torch.no_grad()
    def read(self, block: Text) -> tuple[Tensor, "LiveReader"]:
        encoder = self.encoder
        size = len(encoder.settings.layers) * encoder.network.config.hidden_size
        features = torch.zeros(len(block.words), size, dtype=torch.float16, device=encoder.device)
        if not block.words:
            return features, self
        windows = plan_windows([self.window, *self._pieces(block)], *encoder.room)
        past = self.past
        for number, window in enumerate(windows):
            if number or len(window.ids) > len(self.window.ids):
                states, past = self._encode(window, () if number else past)
                words, vectors = encoder.word_features(window, states)
                features[words] = vectors
        turns = zip(block.speakers, block.sentences, strict=True)
        speaker = [name for name, words in turns if words][-1]
        last = replace(windows[-1], words=[NO_WORD] * len(windows[-1].ids))
        return features, LiveReader(encoder, last, past, speaker)

    def _pieces(self, block: Text) -> Iterator[Window]:
        """What to keep within one window: the block, or else each of its sentences."""
        number = self.window.sentences[-1] + 1 if self.window.ids else 0
        sentences = list(self.encoder.subwords.sentences(block, self.speaker))
        capacity, context = self.encoder.room
        fits = sum(len(sentence.ids) for sentence in sentences) <= capacity - context
        for group in [sentences] if fits else ([sentence] for sentence in sentences):
            ids = [piece for sentence in group for piece in sentence.ids]
            words = [word for sentence in group for word in sentence.words]
            yield Window(ids, words, [number] * len(ids))

    def _encode(self, window: Window, past: Past) -> tuple[Tensor, Past]:
        """[subwords, features] for the window, with zeros in the rows that `past` covers."""
        encoder = self.encoder
        if encoder.settings.mask == "full" or not can_extend(encoder):
            return encoder.chosen_states([window])[0], ()
        new, past = extend(encoder, window, past)
        states = torch.cat([new[layer] for layer in encoder.settings.layers], 1)
        known = past[0][0].shape[2] - len(states)
        return torch.nn.functional.pad(states, (0, 0, known, 0)), past
