"""The spans of a pool that survive a model's pruning, with its beliefs about them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from coref.document import Span, Text
from coref.models.linker import NEW
from coref.models.model import DOCUMENTS_IN_STEP, Model, Shortlist
from coref.models.spans import COMPONENTS, HIDDEN_SIZE, Spans
from coref.training.partial_annotation import PartialAnnotation

Stretches = Sequence[tuple[int, int, int]]
"""Each is (document, first word, last word)."""


class Candidates:
    """A model's candidates in some texts, but for `labelled` spans and those in `closed` text.

    Each array has a row for each, in reading order. `Pool` says what the arrays mean.
    """

    def __init__(
        self,
        model: Model,
        texts: Sequence[Text],
        shortlists: Sequence[Sequence[Shortlist]],
        labelled: np.ndarray,
        closed: Stretches = (),
    ) -> None:
        self.texts = tuple(texts)
        self._model, self._shortlists = model, shortlists
        rows, logits = [], []
        for document, blocks in enumerate(shortlists):
            before = 0
            for block in blocks:
                kept, scores = model.candidates(block)
                columns = [torch.full_like(kept, document), block.spans.bounds[kept], before + kept]
                rows.append(torch.column_stack(columns))
                logits.append(scores.detach())
                before += len(block.spans)
        table = torch.cat(rows).cpu().numpy()
        unlabelled = ~(is_among(table[:, :3], labelled) | starts_in(table, closed))
        self.spans = _read_only(table[unlabelled, :3])
        probability = torch.cat(logits).double().sigmoid().cpu().numpy()
        self.mention_probability = _read_only(probability[unlabelled])
        self._positions = table[unlabelled, 3]  # in the document's shortlists
        self._first_rows = np.searchsorted(self.spans[:, 0], np.arange(len(texts) + 1))

    @cached_property
    def cluster_entropy(self) -> np.ndarray:
        return self._every_entropy(by_antecedent=False)

    @cached_property
    def antecedent_cluster_entropy(self) -> np.ndarray:
        return self._every_entropy(by_antecedent=True)

    @property
    def highest_entropy(self) -> np.ndarray:
        """An upper bound on each span's cluster entropy, rounding included."""
        settings = self._model.settings
        entities = np.array([antecedents.count(NEW) for _, antecedents in self._resolved])
        options = 1 + entities.clip(max=max(settings.max_entities, settings.max_antecedents))
        return np.log(options)[self.spans[:, 0]] + 1e-3

    def embeddings(self, with_bias: bool = False) -> np.ndarray:
        """A new array of the inputs of the mention scorer's last layer. `with_bias` appends a 1."""
        size = self._model.mention_output.in_features
        result = np.ones((len(self.spans), size + with_bias), dtype=np.float32)
        for document, blocks in enumerate(self._shortlists):
            rows = self.rows_of(document)
            signals = Spans.concatenate([block.spans for block in blocks]).signals
            result[rows, :size] = signals.cpu().numpy()[self._positions[rows]]
        return result

    def states(self, rows: np.ndarray) -> np.ndarray:
        """For some rows of `spans`, their embeddings without the model's scores."""
        size = HIDDEN_SIZE + COMPONENTS
        result, documents = np.zeros((len(rows), size), dtype=np.float32), self.spans[rows, 0]
        for document in np.unique(documents).tolist():
            signals = torch.cat([block.spans.signals for block in self._shortlists[document]])
            own = documents == document
            result[own] = signals.numpy()[self._positions[rows[own]], -size:]
        return result

    @torch.no_grad()
    def embeddings_of(self, spans: Sequence[tuple[int, Span]]) -> np.ndarray:
        """The embeddings of any (document, span), be it a candidate or not."""
        model = self._model
        result = np.zeros((len(spans), model.mention_output.in_features), dtype=np.float32)
        for document in {document for document, _ in spans}:
            text = self.texts[document]
            clip = PartialAnnotation(text).clip
            wanted = {
                row: clip(span, model.settings.max_span_width)
                for row, (own, span) in enumerate(spans)
                if own == document
            }
            found = model.described(text, self._shortlists[document], sorted(set(wanted.values())))
            signals = dict(zip(map(tuple, found.bounds.tolist()), found.signals.cpu(), strict=True))
            for row, span in wanted.items():
                result[row] = signals[span]
        return result

    def rows_of(self, document: int) -> np.ndarray:
        """The positions of one document's candidates in `spans`."""
        return np.arange(*self._first_rows[document : document + 2])

    @torch.no_grad()
    def entropies(self, document: int, rows: np.ndarray, by_antecedent: bool = False) -> np.ndarray:
        """The cluster entropies of some of one document's rows of `spans`."""
        if not len(rows):
            return np.zeros(0)
        blocks = [block.spans.for_linking() for block in self._shortlists[document]]
        position = torch.from_numpy(self._positions[rows])
        spans = Spans.concatenate(blocks).take(position)
        return self._model.linker.entropies(spans, *self._resolved[document], by_antecedent)

    def _every_entropy(self, by_antecedent: bool) -> np.ndarray:
        documents = range(len(self.texts))
        parts = [
            self.entropies(number, self.rows_of(number), by_antecedent) for number in documents
        ]
        return _read_only(np.concatenate(parts))

    @cached_property
    @torch.no_grad()
    def _resolved(self) -> list[tuple[Spans, list[int]]]:
        """Each document's predicted mentions, and their antecedents."""
        model = self._model
        resolved: list[tuple[Spans, list[int]]] = []
        for start in range(0, len(self.texts), DOCUMENTS_IN_STEP):
            group = self._shortlists[start : start + DOCUMENTS_IN_STEP]
            mentions = [Spans.concatenate([*map(model.mentions, blocks)]) for blocks in group]
            links, _ = model.linker.link(mentions, model.linker.start(len(group)))
            resolved += zip(mentions, (own.antecedents for own in links), strict=True)
        return resolved


def all_spans(texts: Sequence[Text], width: int) -> np.ndarray:
    """Every span within a sentence and at most `width` words wide, as (document, start, end)."""
    parts = []
    for document, text in enumerate(texts):
        starts = np.array(text.sentence_starts)
        room = np.repeat(starts[1:], np.diff(starts)) - np.arange(starts[-1])
        start, extra = np.nonzero(np.arange(width) < room[:, None])
        parts.append(np.stack([np.full_like(start, document), start, start + extra], 1, dtype="i4"))
    return np.concatenate(parts)


def starts_in(rows: np.ndarray, stretches: Stretches) -> np.ndarray:
    """Which rows of (document, start, end), in reading order, start in one of some stretches.

    >>> starts_in(np.array([[0, 1, 2], [0, 2, 9], [0, 4, 4], [1, 2, 2]]), [(0, 2, 3)]).tolist()
    [False, True, False, False]
    """
    result = np.zeros(len(rows), dtype=bool)
    if stretches:
        starts = rows[:, 0].astype(np.int64) << 32 | rows[:, 1]
        for document, first, last in stretches:
            place = document << 32
            result[slice(*starts.searchsorted([place + first, place + last + 1]))] = True
    return result


def is_among(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which rows of `spans` are also rows of `others`."""
    result = np.zeros(len(spans), dtype=bool)
    if len(others):
        # Starts rule out nearly every row, at a fraction of the cost of comparing whole rows.
        near = np.flatnonzero(
            np.isin(spans[:, 1], others[:, 1]) & np.isin(spans[:, 0], others[:, 0])
        )
        known = set(map(tuple, others.tolist()))
        result[near] = [tuple(row) in known for row in spans[near].tolist()]
    return result


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
