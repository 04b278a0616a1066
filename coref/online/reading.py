"""Word features for a text that arrives a block of sentences at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from coref.document import Text
from coref.encoding.encoder import Encoder
from coref.encoding.roberta import project
from coref.encoding.windows import NO_WORD, Window, plan_windows

Past = tuple[tuple[Tensor, Tensor], ...]
"""For each layer, the keys and values of earlier subwords: [1, heads, subwords, head size]. They
never change, since under the sentence mask nothing attends to a later sentence."""
_FAMILY = {"bert", "camembert", "roberta", "xlm-roberta"}


class Reader(Protocol):
    """Gives the features of a text's next block of sentences."""

    def read(self, block: Text) -> tuple[Tensor, "Reader"]:
        """The block's features, and a reader for what follows it. This one is left as it was."""
        ...


@dataclass(frozen=True)
class LiveReader:
    """Runs the encoder on each block, whose sentences see each other and the window before.

    Blocks of one sentence under the mask give the features of `Encoder.encode`.
    """

    encoder: Encoder
    window: Window = field(default_factory=Window)
    """The subwords read last, as context only. Its `sentences` number blocks."""
    past: Past = ()
    speaker: str = ""

    @torch.no_grad()
    def read(self, block: Text) -> tuple[Tensor, "LiveReader"]:
        encoder = self.encoder
        shape = len(block.words), encoder.feature_size
        features = torch.zeros(shape, dtype=torch.float16, device=encoder.device)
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
        """The pieces that no window may split: the block if it fits, or else its sentences."""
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


def can_extend(encoder: Encoder) -> bool:
    """Whether `extend` knows the encoder's architecture."""
    config = encoder.network.config
    return config.model_type in _FAMILY and not config.is_decoder


def extend(encoder: Encoder, window: Window, past: Past) -> tuple[Sequence[Tensor], Past]:
    """Encode the part of `window` that `past` does not cover. That part must start a sentence.

    Returns its states [subwords, hidden size], for the embeddings and then for each layer, and the
    past of the whole window. An empty past also leaves the opening tokens to encode.
    """
    network, opening = encoder.network, encoder.subwords.opening
    known = past[0][0].shape[2] if past else 0
    ids = torch.tensor([opening + window.ids], device=encoder.device)
    # Embedding the whole window costs little, and leaves positions to each family's own rule.
    states = [network.embeddings(input_ids=ids)[:, known:]]
    sentences = [-1] * len(opening) + window.sentences
    visible = None
    if sentences[known] != sentences[-1]:
        numbers = torch.tensor(sentences, device=encoder.device)
        visible = numbers <= numbers[known:, None]
    longer = []
    for index, layer in enumerate(network.encoder.layer):
        query, key, value = project(layer.attention.self, states[-1])
        if past:
            key, value = torch.cat([past[index][0], key], 2), torch.cat([past[index][1], value], 2)
        longer.append((key, value))
        attended = scaled_dot_product_attention(query, key, value, visible)
        hidden = layer.attention.output(attended.transpose(1, 2).flatten(2), states[-1])
        states.append(layer.output(layer.intermediate(hidden), hidden))
    return [state[0] for state in states], tuple(longer)
