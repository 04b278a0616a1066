"""Remembers a document's names, so that a name can rejoin an entity that ICoref has evicted.

ICoref scores a mention against a fixed number of entities. A name that joins none of them is also
scored against its namesakes: the last distant mentions with its words, its head or its last word.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import torch

from coref.models import pair_features
from coref.models.linker import NEW, Choices, Linker
from coref.models.spans import Spans

MOST_KEYS = 10_000
"""The most keys kept, at up to three a name. Past this, the least recently used is forgotten."""

FARTHEST = {"words": 200, "sentences": 10, "turns": 6, "mentions": 50}
"""A namesake is scored as if it were no further back. Training has few longer links to go by."""


class Name(NamedTuple):
    """A mention that is a name: its position among the document's mentions, and its `Spans` row."""

    rank: int
    place: np.ndarray
    keys: np.ndarray
    vector: np.ndarray


@dataclass(frozen=True)
class Names:
    latest: Mapping[int, Name] = field(default_factory=dict)
    """The latest name that has each key, the least recently used first."""

    def recall(
        self, linker: Linker, mentions: Spans, first_rank: int, choices: Choices
    ) -> tuple[Choices, "Names"]:
        """Link unlinked names to distant namesakes. Returns the new choices and the new `Names`."""
        place, keys = mentions.place.numpy(), mentions.keys.numpy()
        vector = mentions.vector.detach().numpy()
        named = np.flatnonzero(pair_features.is_name(keys)).tolist()
        if not named:
            return choices, self
        latest, pairs = dict(self.latest), list[tuple[int, Name]]()
        for row, own in zip(named, keys[named][:, pair_features.NAME_KEYS].tolist(), strict=True):
            name = Name(first_rank + row, place[row].copy(), keys[row].copy(), vector[row].copy())
            for key in dict.fromkeys(own):
                earlier = latest.pop(key, name)
                latest[key] = name
                is_far = name.rank - earlier.rank > linker.settings.max_entities
                if is_far and choices.antecedents[row] == NEW:
                    pairs.append((row, earlier))
            while len(latest) > MOST_KEYS:
                del latest[next(iter(latest))]
        links, probabilities = list(choices.antecedents), list(choices.probabilities)
        best: dict[int, float] = {}
        scores = _scores(linker, mentions, first_rank, pairs) if pairs else []
        for (row, earlier), score in zip(pairs, scores, strict=True):
            if score > best.get(row, 0):
                links[row], best[row] = earlier.rank, score
                probabilities[row] = choices.probabilities[row] / (1 + math.exp(-score))
        return Choices(links, probabilities), Names(latest)


def _scores(
    linker: Linker, mentions: Spans, first_rank: int, pairs: Sequence[tuple[int, Name]]
) -> list[float]:
    """The pair score of each (row of `mentions`, namesake) in `pairs`."""
    rows, names = zip(*pairs, strict=True)
    rank, place, keys, vector = (torch.from_numpy(np.array(c)) for c in zip(*names, strict=True))
    queries = linker.queries(mentions.take(torch.tensor(rows)), first_rank + torch.tensor(rows))
    reach = torch.tensor([FARTHEST[unit] for unit in ("words", "words", "sentences", "turns")])
    place[:, :4] = place[:, :4].maximum(queries.place[:, :4] - reach)
    entities = linker.lone_entities(Spans(place, keys, vector, vector[:, :0]))
    entities = replace(entities, rank=rank.maximum(queries.rank - FARTHEST["mentions"]))
    return linker.score(*linker.signals(queries, entities[:, None]))[:, 0].tolist()
