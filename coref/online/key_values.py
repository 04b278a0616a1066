"""Runs a BERT or a RoBERTa on new subwords alone, given the keys and values of the earlier ones.

Under the sentence mask nothing attends to a later sentence, so those never change.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from coref.encoding.encoder import Encoder
from coref.encoding.windows import Window

Past = tuple[tuple[Tensor, Tensor], ...]
"""For each layer, keys and values of shape [1, heads, subwords, head size]."""

_FAMILY = {"bert", "camembert", "roberta", "xlm-roberta"}


def can_extend(encoder: Encoder) -> bool:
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
        query, key, value = _project(layer.attention.self, states[-1])
        if past:
            key, value = torch.cat([past[index][0], key], 2), torch.cat([past[index][1], value], 2)
        longer.append((key, value))
        attended = scaled_dot_product_attention(query, key, value, visible)
        hidden = layer.attention.output(attended.transpose(1, 2).flatten(2), states[-1])
        states.append(layer.output(layer.intermediate(hidden), hidden))
    return [state[0] for state in states], tuple(longer)


def _project(attention: Any, states: Tensor) -> list[Tensor]:
    """Queries, keys and values, each [1, heads, subwords, head size]."""
    return [
        linear(states).unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
        for linear in (attention.query, attention.key, attention.value)
    ]
