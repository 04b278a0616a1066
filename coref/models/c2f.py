"""The C2F linker: a bilinear score picks likely antecedents, and the pair scorer decides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import nn

from coref.models.linker import NEW, Choices, Linker, Options, chunks, document_starts
from coref.models.spans import IMPOSSIBLE, Spans
from coref.settings import ModelSettings

REACH = 2048
"""An antecedent is at most this many mentions back, which bounds the memory."""


@dataclass(frozen=True)
class Recent:
    """C2F's memory: a document's last mentions, and how many came before them."""

    mentions: Spans | None = None
    forgotten: int = 0


class C2F(Linker):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self.coarse = nn.Linear(settings.link_size, settings.link_size)
        self.coarse_distance = nn.Parameter(torch.tensor(-0.5))

    def start(self, documents: int) -> list[Recent]:
        return [Recent()] * documents

    def link(
        self, blocks: Sequence[Spans], memory: list[Recent]
    ) -> tuple[list[Choices], list[Recent]]:
        linked, after = [], []
        for block, recent in zip(blocks, memory, strict=True):
            mentions = Spans.concatenate([recent.mentions, block]) if recent.mentions else block
            own = Choices([], [])
            for options in self.antecedent_options(block, mentions):
                choices = nn.functional.pad(options.mention + recent.forgotten, (1, 0), value=NEW)
                probability, best = options.with_new().softmax(1).max(1)
                own.antecedents.extend(choices.gather(1, best[:, None])[:, 0].tolist())
                own.probabilities.extend(probability.tolist())
            linked.append(own)
            excess = max(0, len(mentions) - REACH)
            after.append(Recent(mentions[excess:], recent.forgotten + excess))
        return linked, after

    def options(
        self,
        spans: Spans,
        mentions: Spans,
        antecedents: Sequence[int],
        starts: Sequence[int] = (0,),
    ) -> Iterator[Options]:
        return self.antecedent_options(spans, mentions, starts)

    def antecedent_options(
        self, spans: Spans, mentions: Spans, starts: Sequence[int] = (0,)
    ) -> Iterator[Options]:
        queries = self.queries(spans, torch.searchsorted(mentions.order, spans.order))
        entities = self.lone_entities(mentions)
        size = self.settings.link_size
        for chunk in chunks(queries):
            reach = slice(max(0, int(chunk.rank.min()) - REACH), int(chunk.rank.max()))
            distance = chunk.rank[:, None] - entities.rank[reach]  # [spans, mentions in reach]
            coarse = (
                self.coarse(chunk.vector[:, :size]) @ mentions.vector[reach, :size].T / size**0.5
            )
            coarse = coarse + self.coarse_distance * distance.clamp(min=1).log()
            elsewhere = entities.rank[reach] < document_starts(chunk.rank, starts)
            coarse = coarse.masked_fill((distance < 1) | (distance > REACH) | elsewhere, IMPOSSIBLE)
            coarse, kept = coarse.topk(min(self.settings.max_antecedents, coarse.shape[1]))
            mention = (kept + reach.start).masked_fill(coarse == IMPOSSIBLE, NEW)
            fine = self.score_options(chunk, entities, mention)
            yield replace(fine, scores=fine.scores + coarse)
