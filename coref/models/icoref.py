"""The ICoref linker: each mention in turn joins its best entity, or starts one (appendix A.1).

`link` makes the decisions, in compiled loops. `options` takes them as given, which lets it build
every state that an entity passes through at once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from coref.models import compiled, pair_features
from coref.models.linker import (
    NEW,
    Choices,
    Entities,
    Linker,
    Options,
    chunks,
    document_starts,
    entity_numbers,
)
from coref.models.names import Names
from coref.models.spans import Spans
from coref.models.tensors import Rows
from coref.settings import ModelSettings


@dataclass(frozen=True)
class Memory:
    """ICoref's state for a batch of documents: their entities, mention counts and names."""

    entities: Entities  # [documents, max_entities]; a slot of size 0 is free
    mentions: Tensor  # [documents] how many each has had
    names: Sequence[Names]  # [documents]


def keep_priority(rank: int, size: int) -> int:
    """An entity's recency plus a bounded credit for its size. A full memory evicts the lowest."""
    return rank + 512 - 4096 // (size + 7)


class ICoref(Linker):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        # Each dimension has its own gate. They start from averaging all of an entity's mentions
        # to following its latest one.
        size = settings.link_size + settings.pair_size + self.attention_size
        averaging = torch.arange(size) % 4 / 3
        self.gate = nn.Linear(settings.link_size, size)
        self.gate.bias = nn.Parameter(2 * averaging - 2)
        self.gate_size = nn.Parameter(averaging)

    def start(self, documents: int) -> Memory:
        settings, weight = self.settings, self.output.weight
        shape = (documents, settings.max_entities)
        vector = weight.new_zeros(*shape, len(self.gate_size))
        place, rank, size, strings = (
            weight.new_zeros(*shape, *more, dtype=torch.long)
            for more in ([6], [], [], [pair_features.FILTER_CELLS])
        )
        entities = Entities(vector, place, rank + NEW, size, strings)
        return Memory(entities, size.sum(1), [Names()] * documents)

    def link(self, blocks: Sequence[Spans], memory: Memory) -> tuple[list[Choices], Memory]:
        entities, weights = memory.entities.map(torch.clone), self._weights()
        lengths = torch.tensor([len(block) for block in blocks])
        starts = (lengths.cumsum(0) - lengths).tolist()
        spans = Spans.concatenate(blocks)
        shift = (memory.mentions - torch.tensor(starts)).repeat_interleave(lengths)
        rank = torch.arange(len(spans)) + shift
        held, gates = _arrays(entities), self._gates(spans).detach().numpy()
        asked, alone = _arrays(self.queries(spans, rank)), _arrays(self.lone_entities(spans, rank))
        linked, names, counts = [], [], memory.mentions.tolist()
        for document, (start, block) in enumerate(zip(starts, blocks, strict=True)):
            own = slice(start, start + len(block))
            found = compiled.link(
                weights,
                compiled.Held(*(array[document] for array in held)),
                compiled.Asked(*(array[own] for array in asked)),
                compiled.Held(*(array[own] for array in alone)),
                gates[own],
            )
            choices = Choices(found[0].tolist(), found[1].tolist())
            choices, known = memory.names[document].recall(self, block, counts[document], choices)
            linked.append(choices)
            names.append(known)
        return linked, Memory(entities, memory.mentions + lengths, names)

    def entropies(
        self, spans: Spans, mentions: Spans, antecedents: Sequence[int], by_antecedent: bool
    ) -> np.ndarray:
        queries = self.queries(spans, torch.searchsorted(mentions.order, spans.order))
        asked = compiled.Asked(*_arrays(queries))
        alone = compiled.Held(*_arrays(self.lone_entities(mentions)))
        entity = np.array(entity_numbers(antecedents), dtype=np.int64)
        if by_antecedent:
            reach = self.settings.max_antecedents
            return compiled.antecedent_entropies(self._weights(), asked, alone, entity, reach)
        held = compiled.Held(*_arrays(self.start(1).entities[0]))
        gates = self._gates(mentions).detach().numpy()
        return compiled.cluster_entropies(self._weights(), held, asked, alone, gates, entity)

    def options(
        self,
        spans: Spans,
        mentions: Spans,
        antecedents: Sequence[int],
        starts: Sequence[int] = (0,),
    ) -> Iterator[Options]:
        history = torch.tensor(self._replay(antecedents, set(starts)), dtype=torch.long)
        slot, previous, size = history.view(-1, 3).T
        states = self._states(mentions, previous, size)
        # latest[i, s]: the last of the first i mentions that was put in slot s
        latest = slot.new_full((len(mentions) + 1, self.settings.max_entities), NEW)
        latest[states.rank + 1, slot] = states.rank
        latest = latest.cummax(0).values
        queries = self.queries(spans, torch.searchsorted(mentions.order, spans.order))
        for chunk in chunks(queries):
            held = latest[chunk.rank]
            is_own = held >= document_starts(chunk.rank, starts)
            width = int(is_own.sum(1).max())
            yield self.score_options(chunk, states, held.where(is_own, NEW)[:, :width])

    def _weights(self) -> compiled.Weights:
        pair = torch.cat([self.product_term.weight.T, self.clue_term.weight.T]).contiguous()
        arrays = (t.detach().numpy() for t in (pair, self.output.weight[0], self.gate_size))
        heads = len(self.settings.attention_heads)
        pair_terms, output, gate_size = arrays
        return compiled.Weights(pair_terms, output, self.output.bias.item(), gate_size, heads)

    def _gates(self, spans: Spans) -> Tensor:
        return self.gate(self.parts(spans)[0])

    def _kept(self, gate: Tensor, size: Tensor) -> Tensor:
        """The share of its vector that an entity of `size` keeps in a merge (equation 13)."""
        return (gate + self.gate_size * size.clamp(min=1).log()).sigmoid() * (size > 0)

    def _replay(self, antecedents: Sequence[int], starts: set[int]) -> list[tuple[int, int, int]]:
        """For each mention: its slot, its entity's previous mention, and that entity's size."""
        held: dict[int, tuple[int, int, int]] = {}
        owners: list[int] = []
        priorities: list[int] = []
        history = []
        for mention, entity in enumerate(entity_numbers(antecedents)):
            if mention in starts:
                held, owners, priorities = {}, [], []
            if entity in held:
                slot, previous, size = held[entity]
            elif len(owners) < self.settings.max_entities:
                slot, previous, size = len(owners), mention, 0
                owners.append(entity)
                priorities.append(0)
            else:
                slot, previous, size = priorities.index(min(priorities)), mention, 0
                del held[owners[slot]]
                owners[slot] = entity
            history.append((slot, previous, size))
            held[entity] = slot, mention, size + 1
            priorities[slot] = keep_priority(mention, size + 1)
        return history

    def _states(self, mentions: Spans, previous: Tensor, size: Tensor) -> Entities:
        """Each mention's entity just after it joins. Each round doubles how far a state reaches."""
        alone = self.lone_entities(mentions)
        kept = self._kept(self._gates(mentions), size[:, None])
        vector, strings = (1 - kept) * alone.vector, alone.filter
        for _ in range(int(size.max()).bit_length() if len(size) else 0):
            vector = vector + kept * vector.index_select(0, previous)
            kept = kept * kept.index_select(0, previous)
            strings = strings | strings.index_select(0, previous)
            previous = previous[previous]
        return Entities(vector, alone.place, alone.rank, size + 1, strings)


def _arrays(rows: Rows) -> list[np.ndarray]:
    """The tensors as NumPy arrays, which share the memory of those that are contiguous."""
    return [tensor.detach().contiguous().numpy() for tensor in rows]
