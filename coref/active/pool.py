"""A model's view of unlabelled text: what the strategies are given."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from coref.active.selection import is_among
from coref.document import Text
from coref.models.linker import NEW, Options, entity_numbers
from coref.models.model import DOCUMENTS_IN_STEP, Model, Shortlist
from coref.models.spans import Spans


class ScoredPool:
    """Implements `strategies.Pool`. The arrays are read-only, since cells share the source's."""

    def __init__(
        self,
        model: Model,
        texts: Sequence[Text],
        shortlists: Sequence[Sequence[Shortlist]],
        labelled: np.ndarray,
    ) -> None:
        self.texts = tuple(texts)
        self._model, self._shortlists = model, shortlists
        with torch.no_grad():
            candidates = [[model.candidates(block) for block in blocks] for blocks in shortlists]
        self._kept = [[kept for kept, _ in blocks] for blocks in candidates]
        bounds = [
            torch.nn.functional.pad(block.spans.bounds[kept], (1, 0), value=document)
            for document, blocks in enumerate(shortlists)
            for block, kept in zip(blocks, self._kept[document], strict=True)
        ]
        spans = torch.cat(bounds).cpu().numpy()
        self._unlabelled = ~is_among(spans, labelled)
        self.spans = self._publish(torch.from_numpy(spans))
        logits = torch.cat([scores for blocks in candidates for _, scores in blocks])
        self.mention_probability = self._publish(logits.double().sigmoid())

    @cached_property
    def cluster_entropy(self) -> np.ndarray:
        return self._entropies(by_antecedent=False)

    @cached_property
    def antecedent_cluster_entropy(self) -> np.ndarray:
        return self._entropies(by_antecedent=True)

    @torch.no_grad()
    def _entropies(self, by_antecedent: bool) -> np.ndarray:
        linker = self._model.linker
        entropies = [torch.zeros(0, device=self._model.device)]
        for spans, mentions, antecedents in self._resolved():
            entity = spans.place.new_tensor([*entity_numbers(antecedents), NEW])
            if by_antecedent:
                options = linker.antecedent_options(spans, mentions)
            else:
                options = linker.options(spans, mentions, antecedents)
            entropies += (entity_entropy(chunk, entity[chunk.mention]) for chunk in options)
        return self._publish(torch.cat(entropies).double())

    def _resolved(self) -> Iterator[tuple[Spans, Spans, list[int]]]:
        """For each document: its candidates, its predicted mentions and their antecedents."""
        model = self._model
        for start in range(0, len(self.texts), DOCUMENTS_IN_STEP):
            group = self._shortlists[start : start + DOCUMENTS_IN_STEP]
            mentions = [Spans.concatenate([*map(model.mentions, blocks)]) for blocks in group]
            links, _ = model.linker.link(mentions, model.linker.start(len(group)))
            for number, blocks in enumerate(group):
                pairs = zip(blocks, self._kept[start + number], strict=True)
                spans = Spans.concatenate([block.spans.for_linking(kept) for block, kept in pairs])
                yield spans, mentions[number], links[number]

    def _publish(self, values: Tensor) -> np.ndarray:
        array = values.cpu().numpy()[self._unlabelled]
        array.flags.writeable = False
        return array


def entity_entropy(options: Options, entity: Tensor) -> Tensor:
    """[spans] The entropy over "new entity" and the entities [spans, options] of the options."""
    probabilities = options.with_new().softmax(1)
    distinct, column = entity.unique(return_inverse=True)
    summed = probabilities.new_zeros(len(entity), len(distinct))
    summed.scatter_add_(1, column, probabilities[:, 1:])
    return torch.special.entr(summed).sum(1) + torch.special.entr(probabilities[:, 0])
