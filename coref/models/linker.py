"""The base of the ICoref and C2F linkers: the pair scorer (equation 12), and its tensor types."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from coref.models import pair_features
from coref.models.spans import IMPOSSIBLE, Spans
from coref.models.tensors import Rows
from coref.settings import ModelSettings

NEW = -1
"""In place of an antecedent: the mention starts an entity."""

CHUNK_SPANS = 32
"""The spans scored at once: few, so that a [spans, options, link_size] tensor stays in cache."""


@dataclass
class Entities(Rows):
    """Entities as they stood after some mention. A lone mention is an entity of size 1."""

    vector: Tensor  # [..., size]: the link vector, its term of the pair scorer, and attention keys
    place: Tensor  # [..., 6] of the most recent mention
    rank: Tensor  # [...] that mention's position among the document's mentions
    size: Tensor  # [...]
    filter: Tensor  # [..., FILTER_CELLS]


@dataclass
class Queries(Rows):
    """Spans, ready to be scored against entities."""

    vector: Tensor  # [..., size], with attention queries in place of keys
    place: Tensor  # [..., 6]
    rank: Tensor  # [...] how many mentions come before it
    cells: Tensor  # [..., keys]
    bits: Tensor  # [..., keys]


@dataclass
class Options(Rows):
    """What each span could link to. Starting a new entity scores 0, and is not listed."""

    scores: Tensor  # [spans, options], IMPOSSIBLE for padding
    mention: Tensor  # [spans, options] the antecedent, or the entity's latest mention; else NEW
    hidden: Tensor  # [spans, options, pair_size], before the ReLU
    features: Tensor  # [spans, options, pair features]

    @property
    def signals(self) -> Tensor:
        """The input of the pair scorer's last layer."""
        return torch.cat([self.hidden.relu(), self.features], 2)

    def with_new(self) -> Tensor:
        """[spans, 1 + options]: a new entity's score of 0, and then the options' scores."""
        return nn.functional.pad(self.scores, (1, 0))


def entity_numbers(antecedents: Sequence[int]) -> list[int]:
    """Name each mention's entity by its first mention.

    >>> entity_numbers([NEW, NEW, 0, 2, 1])
    [0, 1, 0, 0, 1]
    """
    numbers: list[int] = []
    for mention, antecedent in enumerate(antecedents):
        numbers.append(mention if antecedent == NEW else numbers[antecedent])
    return numbers


class Choices(NamedTuple):
    """A linker's decisions for the next mentions of one document."""

    antecedents: list[int]
    """Positions among all the mentions of the document, or `NEW`."""
    probabilities: list[float]
    """The probability of each chosen antecedent, among its mention's options."""


class Linker(nn.Module, ABC):
    """Links mentions by scoring pairs of a span and an entity. Subclasses choose the pairs."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.settings = settings
        link, pair = settings.link_size, settings.pair_size
        self.attention_size = pair_features.ATTENTION_SIZE * len(settings.attention_heads)
        features = pair_features.feature_count(settings)
        self.span_term = nn.Linear(link, pair)
        self.entity_term = nn.Linear(link, pair, bias=False)
        self.product_term = nn.Linear(link, pair, bias=False)
        self.clue_term = nn.Linear(features, pair, bias=False)
        self.output = nn.Linear(pair + features, 1)

    @abstractmethod
    def start(self, documents: int) -> Any:
        """The empty memory for this many documents."""

    @abstractmethod
    def link(self, blocks: Sequence[Spans], memory: Any) -> tuple[list[Choices], Any]:
        """Link each document's next block of mentions. Returns the choices and the new memory.

        `memory` is left as it was.
        """

    @abstractmethod
    def options(
        self,
        spans: Spans,
        mentions: Spans,
        antecedents: Sequence[int],
        starts: Sequence[int] = (0,),
    ) -> Iterator[Options]:
        """Score any spans, a chunk at a time, as if earlier mentions had been linked as given.

        The mentions may be those of several documents, with offsets that rise throughout. `starts`
        then has the position of each document's first, and the spans must be among the mentions.
        """

    def antecedent_options(self, spans: Spans, mentions: Spans) -> Iterator[Options]:
        """Score spans against single mentions: the nearest ones before each."""
        queries = self.queries(spans, torch.searchsorted(mentions.order, spans.order))
        entities = self.lone_entities(mentions)
        steps = torch.arange(1, 1 + self.settings.max_antecedents, device=queries.rank.device)
        for chunk in chunks(queries):
            earlier = chunk.rank[:, None] - steps[: len(mentions)]
            yield self.score_options(chunk, entities, earlier.clamp(min=NEW))

    def entropies(
        self, spans: Spans, mentions: Spans, antecedents: Sequence[int], by_antecedent: bool
    ) -> np.ndarray:
        """Each span's entropy over the entities before it and a new one, given `link`'s result.

        `by_antecedent` sums the probabilities of single mentions within each entity.
        """
        if by_antecedent:
            options = self.antecedent_options(spans, mentions)
        else:
            options = self.options(spans, mentions, antecedents)
        entity = spans.place.new_tensor([*entity_numbers(antecedents), NEW])
        entropies = [_entity_entropy(chunk, entity[chunk.mention]) for chunk in options]
        return torch.cat(entropies).double().cpu().numpy()

    def parts(self, spans: Spans) -> Sequence[Tensor]:
        """The link vectors, the attention queries and the attention keys."""
        return spans.vector.split([self.settings.link_size, *[self.attention_size] * 2], 1)

    def queries(self, spans: Spans, rank: Tensor) -> Queries:
        """Prepare spans for scoring. `rank` is the number of mentions before each."""
        own, queries, _ = self.parts(spans)
        vector = torch.cat([own, self.span_term(own), queries], 1)
        return Queries(vector, spans.place, rank, *pair_features.probes(spans.keys))

    def lone_entities(self, spans: Spans, rank: Tensor | None = None) -> Entities:
        """Each span as an entity of one mention. By default, their ranks count from 0."""
        if rank is None:
            rank = torch.arange(len(spans), device=spans.place.device)
        own, _, keys = self.parts(spans)
        vector = torch.cat([own, self.entity_term(own), keys], 1)
        strings = pair_features.filters(*pair_features.probes(spans.keys))
        return Entities(vector, spans.place, rank, torch.ones_like(rank), strings)

    def score_options(self, queries: Queries, entities: Entities, mention: Tensor) -> Options:
        """Score each query against the rows `mention` [spans, options] of `entities`."""
        index, logits = mention.clamp(min=0), None
        if self.attention_size:
            # One product with all the keys is cheaper than gathering each option's.
            logits = torch.einsum("shd,ehd->seh", self._heads(queries), self._heads(entities))
            logits = logits.gather(1, index[..., None].expand(-1, -1, logits.shape[2]))
            entities = replace(entities, vector=entities.vector[:, : -self.attention_size])
        signals = self.signals(queries, entities.take(index), logits)
        return Options(self.score(*signals).masked_fill(mention < 0, IMPOSSIBLE), mention, *signals)

    def signals(
        self, queries: Queries, entities: Entities, logits: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Each pair's hidden layer and features, for queries [spans], entities [spans, options]."""
        span = queries[:, None]
        found = pair_features.between(
            *(span.place, span.rank, span.cells, span.bits),
            *(entities.place, entities.rank, entities.size, entities.filter),
        )
        if self.attention_size:
            if logits is None:
                logits = (self._heads(span) * self._heads(entities)).sum(3)
            found = torch.cat([found, logits], 2)
        sizes = [self.settings.link_size, self.settings.pair_size]
        span_vector, span_term, _ = _split(span.vector, sizes)
        entity_vector, entity_term, _ = _split(entities.vector, sizes)
        hidden = (entity_term + span_term).flatten(0, 1)
        hidden.addmm_((entity_vector * span_vector).flatten(0, 1), self.product_term.weight.T)
        hidden.addmm_(found.flatten(0, 1), self.clue_term.weight.T)
        return hidden.unflatten(0, found.shape[:2]), found

    def score(self, hidden: Tensor, found: Tensor) -> Tensor:
        """[spans, options]: the pairs' scores, from the two results of `signals`."""
        of_hidden, of_features = self.output.weight[0].split([hidden.shape[2], found.shape[2]])
        return hidden.relu() @ of_hidden + found @ of_features + self.output.bias

    def _heads(self, rows: Queries | Entities) -> Tensor:
        """[..., heads, ATTENTION_SIZE]"""
        vectors = rows.vector[..., -self.attention_size :]
        return vectors.unflatten(-1, (-1, pair_features.ATTENTION_SIZE))


def _split(vector: Tensor, sizes: list[int]) -> Sequence[Tensor]:
    return vector.split([*sizes, vector.shape[-1] - sum(sizes)], -1)


def document_starts(rank: Tensor, starts: Sequence[int]) -> Tensor:
    """[spans, 1]: for each position in `rank`, the position of its document's first mention."""
    first = rank.new_tensor(starts)
    return first[torch.bucketize(rank, first, right=True) - 1, None]


def chunks(queries: Queries) -> Iterator[Queries]:
    """Yield the queries, `CHUNK_SPANS` at a time."""
    if len(queries):
        for tensors in zip(*(tensor.split(CHUNK_SPANS) for tensor in queries), strict=True):
            yield Queries(*tensors)


def _entity_entropy(options: Options, entity: Tensor) -> Tensor:
    """[spans] The entropy over "new entity" and the entities [spans, options] of the options."""
    probabilities = options.with_new().softmax(1)
    distinct, column = entity.unique(return_inverse=True)
    summed = probabilities.new_zeros(len(entity), len(distinct))
    summed.scatter_add_(1, column, probabilities[:, 1:])
    return torch.special.entr(summed).sum(1) + torch.special.entr(probabilities[:, 0])
