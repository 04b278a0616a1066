"""Distance, speaker and string-match features of a span and an entity.

An entity remembers the strings of all its mentions in a Bloom filter, so that its size is fixed
however often it is mentioned. With a hundred distinct keys, about 1 probe in 200 matches falsely.
"""

from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from coref.models.words import Words, word_key
from coref.settings import ModelSettings

START, END, SENTENCE, TURN, SPEAKER, QUOTED = range(6)
"""The columns of a span's `place`."""

HEAD_KEY = 2
"""The column of a span's `keys` that stands for its head word."""

NAME_KEYS = [0, 5, 7]
"""The columns of `keys` for a span's words, head word and last word. The last two can match."""

BOTH_SPEAK, SAME_SPEAKER = 17, 18
"""With a link encoder, the features for: both are an unquoted "I"; and both are one speaker's."""

FILTER_CELLS = 32
ATTENTION_SIZE = 64

_Keys = TypeVar("_Keys", int, Tensor)

_STORED_KEYS = {10: 9, 31: 14}
"""From the number of keys that a span looks for to how many of the first an entity stores."""
_PRONOUN_KEYS = [word_key(word) for word in ("i", "you", "he", "she", "it", "we", "they")]


def feature_count(settings: ModelSettings) -> int:
    """The number of pair features: those of `between`, then one for each attention head."""
    return 13 + (31 if settings.link_encoder else 10) + len(settings.attention_heads)


def span_places(words: Words, first: Tensor, last: Tensor) -> Tensor:
    """[spans, 6]: the `place` of each span from word `first` to word `last` of the block."""
    others = (words.sentence, words.turn, words.speaker, words.quoted)
    return torch.stack([words.offset[first], words.offset[last], *(t[first] for t in others)], 1)


def span_keys(words: Words, first: Tensor, last: Tensor, head: Tensor, more: bool) -> Tensor:
    """[spans, keys]: the hashes to look for in an entity. `more` adds the link encoder's."""
    running = words.key.cumsum(0)
    string = running[last] - running[first] + words.key[first]
    keys = [
        string + 1,  # the same string
        string + 7 * words.speaker[first] + 2,  # the same string, from the same speaker
        words.key[head] + 3,  # the same head word
        words.named[last] + 4,  # both have names, or both have something else
        string + 7 * words.turn[first] + 6,  # the same string, in the same turn
        # The others are all plain words, so any of them matches any other.
        words.key[head],
        words.key[first],
        words.key[last],
        words.alias[head],
        words.addressee[head],
    ]
    if more:
        stems, speaker, turn = words.stem.cumsum(0), words.speaker[first], words.turn[first]
        i, you, *_ = _PRONOUN_KEYS
        speaks = (string == i) & (words.quoted[first] == 0)
        keys[-1:-1] = [
            stems[last] - stems[first] + words.stem[first] + 8,  # the same content words
            words.stem[head] + 9,  # the stem of the head, or of the word before it
            words.stem[(head - 1).clamp(min=0)] * (head > first) + 9,
            10 + speaks,  # both are the speaker's "I", or neither
            (speaker + 12) * speaks + 10,  # the same, and of one speaker
        ]
        # These ask about the entity alone. Has it a name, and each pronoun?
        keys += [torch.full_like(head, key) for key in (1 + 4, *(p + 3 for p in _PRONOUN_KEYS))]
        # Is it the "I" or the "you" of this speaker or the last, of this quotation or the last?
        for pronoun in (i, you):
            keys += [pronoun + 7 * who + 2 for who in (speaker, words.previous_speaker[first])]
            keys += [pronoun + 7 * when + 6 for when in (turn, turn - 2)]
    return _scrambled(torch.stack(keys, 1))


def is_name(keys: np.ndarray) -> np.ndarray:
    """Whether each span's last word is a name."""
    return keys[:, 3] == _scrambled(1 + 4)


def _scrambled(keys: _Keys) -> _Keys:
    return keys % 2_147_483_647 * 1_540_483_477 % 2_147_483_629


def probes(keys: Tensor) -> tuple[Tensor, Tensor]:
    """The filter cell of each key, and the three bits that the key sets in it."""
    bits = torch.zeros_like(keys)
    for shift in (5, 13, 21):
        bits |= 1 << (keys >> shift) % 63
    return keys % FILTER_CELLS, bits


def filters(cells: Tensor, bits: Tensor) -> Tensor:
    """[spans, FILTER_CELLS]: the filter of an entity with just this mention."""
    result = cells.new_zeros(len(cells), FILTER_CELLS)
    for key in range(_STORED_KEYS[cells.shape[1]]):
        cell = cells[:, key, None]
        result.scatter_(1, cell, result.gather(1, cell) | bits[:, key, None])
    return result


def between(
    place: Tensor,  # [spans, 1, 6]
    rank: Tensor,  # [spans, 1]
    cells: Tensor,  # [spans, 1, keys]
    bits: Tensor,  # [spans, 1, keys]
    entity_place: Tensor,  # [spans, options, 6]
    entity_rank: Tensor,  # [spans, options]
    entity_size: Tensor,  # [spans, options]
    entity_filter: Tensor,  # [spans, options, FILTER_CELLS]
) -> Tensor:
    """The pair features [spans, options, features]. Distances are to an entity's latest mention."""
    gap = place - entity_place
    counts = [gap[..., START], gap[..., SENTENCE], gap[..., TURN], rank - entity_rank, entity_size]
    matches = entity_filter.gather(2, cells.expand(-1, entity_filter.shape[1], -1)) & bits == bits
    flags = [
        matches,
        gap[..., SENTENCE:] == 0,
        gap[..., END, None] <= 0,  # nested in that mention
        gap[..., START, None] == 0,
        gap[..., TURN, None] % 4 == 0,  # in quoted dialogue, probably the same speaker
        entity_size[..., None] == 1,
    ]
    logarithms = torch.stack(counts, 2).clamp_(0, 4096).float().log1p_().mul_(0.5)
    return torch.cat([logarithms, torch.cat(flags, 2).float()], 2)
