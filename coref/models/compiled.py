"""ICoref's loops over mentions, compiled for the CPU.

Each decision depends on the one before, so torch spends most of a step on starting its small
operations. These functions compute what `Linker.signals` and `pair_features.between` do, for
one span and one document at a time. The tests hold both to the same plain equations.
"""

from typing import NamedTuple

import numpy as np

from coref.jit import compiled

# Numba's cache notices changes to this file only, so these constants are not imported.
_NEW = -1
_START, _END, _SENTENCE, _TURN = range(4)
_ATTENTION_SIZE = 64
_LOGARITHMS = np.log1p(np.arange(4097, dtype=np.float32)) / 2


class Weights(NamedTuple):
    """The weights of the pair scorer and of the merge gate, as arrays."""

    pair: (
        np.ndarray
    )  # [link_size + features, pair_size]: the product's term, then the pair features'
    output: np.ndarray  # [pair_size + features]
    bias: float
    gate_size: np.ndarray  # [the size of an entity's vector]
    heads: int  # of attention


class Held(NamedTuple):
    """The fields of `linker.Entities`, for one document."""

    vector: np.ndarray
    place: np.ndarray
    rank: np.ndarray
    size: np.ndarray
    filter: np.ndarray


class Asked(NamedTuple):
    """The fields of `linker.Queries`."""

    vector: np.ndarray
    place: np.ndarray
    rank: np.ndarray
    cells: np.ndarray
    bits: np.ndarray


@compiled
def link(
    weights: Weights, held: Held, asked: Asked, alone: Held, gates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each mention's antecedent and that choice's probability. Updates `held` in place."""
    antecedents, probabilities = np.empty_like(alone.rank), np.empty(len(alone.rank))
    scores = np.empty(len(held.size), np.float32)
    for mention in range(len(antecedents)):
        used = np.count_nonzero(held.size)
        _score(weights, asked, mention, held, 0, scores[:used])
        slot = _NEW
        if used and scores[:used].max() > 0:
            slot = int(scores[:used].argmax())
        antecedents[mention] = _NEW if slot == _NEW else held.rank[slot]
        probabilities[mention] = 1 / _odds(scores[:used]).sum()  # The best has odds of 1.
        _admit(weights, held, slot, alone, mention, gates[mention])
    return antecedents, probabilities


@compiled
def cluster_entropies(
    weights: Weights,
    held: Held,
    asked: Asked,
    alone: Held,
    gates: np.ndarray,
    entity: np.ndarray,
) -> np.ndarray:
    """Each span's entropy over a new entity and the entities in memory when the span comes up.

    `entity` has the number of each mention's entity.
    """
    entropies = np.empty(len(asked.rank))
    scores = np.empty(len(held.size), np.float32)
    slot_of = np.zeros_like(entity)
    mention = 0
    for span in asked.rank.argsort():
        while mention < asked.rank[span]:
            own = entity[mention]
            latest = held.rank[slot_of[own]]
            slot = slot_of[own] if latest != _NEW and entity[latest] == own else _NEW
            slot_of[own] = _admit(weights, held, slot, alone, mention, gates[mention])
            mention += 1
        used = np.count_nonzero(held.size)
        _score(weights, asked, span, held, 0, scores[:used])
        entropies[span] = _entropy(_odds(scores[:used]))
    return entropies


@compiled
def antecedent_entropies(
    weights: Weights, asked: Asked, alone: Held, entity: np.ndarray, reach: int
) -> np.ndarray:
    """Each span's entropy over a new entity and the entities of the `reach` mentions before it.

    Each mention is scored by itself, and the probabilities are summed within each entity.
    """
    entropies = np.empty(len(asked.rank))
    scores = np.empty(reach, np.float32)
    leader = np.empty_like(entity)
    for span in range(len(entropies)):
        count = min(reach, asked.rank[span])
        first = asked.rank[span] - count
        _score(weights, asked, span, alone, first, scores[:count])
        odds = _odds(scores[:count])
        summed = np.zeros_like(odds)
        summed[count] = odds[count]
        for option in range(count):
            leader[entity[first + option]] = option
        for option in range(count):
            summed[leader[entity[first + option]]] += odds[option]
        entropies[span] = _entropy(summed)
    return entropies


@compiled
def _score(
    weights: Weights, asked: Asked, span: int, held: Held, first: int, scores: np.ndarray
) -> None:
    """Fill `scores` with one span's scores against the entities from `first` on."""
    inputs_size, pair_size = weights.pair.shape
    attention = held.vector.shape[1] - _ATTENTION_SIZE * weights.heads
    link_size = attention - pair_size
    own, place, cells, bits = (
        asked.vector[span],
        asked.place[span],
        asked.cells[span],
        asked.bits[span],
    )
    inputs = np.empty((len(scores), inputs_size), np.float32)
    for option in range(len(scores)):
        entity = first + option
        row, vector, there = inputs[option], held.vector[entity], held.place[entity]
        for i in range(link_size):
            row[i] = own[i] * vector[i]
        features = row[link_size:]
        features[0] = _logarithm(place[_START] - there[_START])
        features[1] = _logarithm(place[_SENTENCE] - there[_SENTENCE])
        features[2] = _logarithm(place[_TURN] - there[_TURN])
        features[3] = _logarithm(asked.rank[span] - held.rank[entity])
        features[4] = _logarithm(held.size[entity])
        for i in range(len(cells)):
            features[5 + i] = held.filter[entity, cells[i]] & bits[i] == bits[i]
        flags = features[5 + len(cells) :]
        for i in range(4):
            flags[i] = place[_SENTENCE + i] == there[_SENTENCE + i]
        flags[4] = place[_END] <= there[_END]
        flags[5] = place[_START] == there[_START]
        flags[6] = (place[_TURN] - there[_TURN]) & 3 == 0
        flags[7] = held.size[entity] == 1
        for head in range(weights.heads):
            start = attention + _ATTENTION_SIZE * head
            query, key, logit = own[start:], vector[start:], np.float32(0)
            for i in range(_ATTENTION_SIZE):
                logit += query[i] * key[i]
            flags[8 + head] = logit
    hidden = inputs @ weights.pair
    span_term, of_features = own[link_size:], weights.output[pair_size:]
    for option in range(len(scores)):
        row, features = hidden[option], inputs[option, link_size:]
        entity_term = held.vector[first + option, link_size:]
        total = np.float32(0)
        for i in range(pair_size):
            unit = row[i] + span_term[i] + entity_term[i]
            total += weights.output[i] * (unit if unit > 0 else np.float32(0))
        for i in range(len(features)):
            total += of_features[i] * features[i]
        scores[option] = total + weights.bias


@compiled
def _admit(
    weights: Weights, held: Held, slot: int, alone: Held, mention: int, gate: np.ndarray
) -> int:
    """Merge a mention into the entity in `slot` (equation 13), or start one. Returns its slot."""
    if slot == _NEW:
        # As `icoref.keep_priority`, under which a free slot is the lowest.
        slot = (held.rank - 4096 // (held.size + 7)).argmin()
        held.size[slot] = 0
        held.filter[slot] = 0
    vector, new, size = held.vector[slot], alone.vector[mention], held.size[slot]
    if size:
        growth = np.float32(np.log(size))
        for i in range(len(vector)):
            odds = np.exp(-gate[i] - weights.gate_size[i] * growth)
            vector[i] = new[i] + (vector[i] - new[i]) / (1 + odds)
    else:
        for i in range(len(vector)):
            vector[i] = new[i]
    for i in range(held.filter.shape[1]):
        held.filter[slot, i] |= alone.filter[mention, i]
    for i in range(held.place.shape[1]):
        held.place[slot, i] = alone.place[mention, i]
    held.rank[slot] = alone.rank[mention]
    held.size[slot] += 1
    return slot


@compiled
def _logarithm(count: int) -> float:
    return _LOGARITHMS[min(max(count, 0), len(_LOGARITHMS) - 1)]


@compiled
def _odds(scores: np.ndarray) -> np.ndarray:
    """Unnormalised probabilities of the options, and last that of a new entity."""
    top = max(scores.max(), 0.0) if len(scores) else 0.0
    odds = np.empty(len(scores) + 1)
    for i in range(len(scores)):
        odds[i] = np.exp(scores[i] - top)
    odds[-1] = np.exp(-top)
    return odds


@compiled
def _entropy(odds: np.ndarray) -> float:
    total, entropy = odds.sum(), 0.0
    for value in odds:
        if value > 0:
            entropy -= value / total * np.log(value / total)
    return entropy
