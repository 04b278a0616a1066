"""Distance, speaker and string-match features of a span and an entity.

An entity remembers the strings of all its mentions in a Bloom filter, so that its size is fixed
however often it is mentioned. With a hundred distinct keys, about 1 probe in 200 matches falsely.
"""

import torch
from torch import Tensor

from coref.models.words import Words

START, END, SENTENCE, TURN, SPEAKER, QUOTED = range(6)
"""The columns of a span's `place`."""

FILTER_CELLS = 32
_STORED_KEYS = 9
PAIR_FEATURE_COUNT = 23


def span_places(words: Words, first: Tensor, last: Tensor) -> Tensor:
    """[spans, 6], for spans from word `first` to word `last` of the block."""
    others = (words.sentence, words.turn, words.speaker, words.quoted)
    return torch.stack([words.offset[first], words.offset[last], *(t[first] for t in others)], 1)


def span_keys(words: Words, first: Tensor, last: Tensor, head: Tensor) -> Tensor:
    """[spans, 10] hashes to look for in an entity. An entity stores all but the last."""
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
    return torch.stack(keys, 1) % 2_147_483_647 * 1_540_483_477 % 2_147_483_629


def probes(keys: Tensor) -> tuple[Tensor, Tensor]:
    """The filter cell of each key, and the three bits that the key sets in it."""
    bits = torch.zeros_like(keys)
    for shift in (5, 13, 21):
        bits |= 1 << (keys >> shift) % 63
    return keys % FILTER_CELLS, bits


def filters(cells: Tensor, bits: Tensor) -> Tensor:
    """[spans, FILTER_CELLS]: the filter of an entity with just this mention."""
    result = cells.new_zeros(len(cells), FILTER_CELLS)
    for key in range(_STORED_KEYS):
        cell = cells[:, key, None]
        result.scatter_(1, cell, result.gather(1, cell) | bits[:, key, None])
    return result


def between(
    place: Tensor,  # [spans, 1, 6]
    rank: Tensor,  # [spans, 1]
    cells: Tensor,  # [spans, 1, 10]
    bits: Tensor,  # [spans, 1, 10]
    entity_place: Tensor,  # [spans, options, 6]
    entity_rank: Tensor,  # [spans, options]
    entity_size: Tensor,  # [spans, options]
    entity_filter: Tensor,  # [spans, options, FILTER_CELLS]
) -> Tensor:
    """[spans, options, PAIR_FEATURE_COUNT]. Distances are to the entity's most recent mention."""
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
