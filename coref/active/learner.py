"""The model's side of Algorithm 1: ask about spans, and learn from the answers. Holds no gold."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import ArrayLike

from coref.active.bounds import deciding_scores
from coref.active.pool import ScoredPool
from coref.active.records import Label, Passage
from coref.active.selection import all_spans, is_among, select
from coref.active.strategies import load_strategy
from coref.document import Cluster, Text
from coref.models.model import Model, Shortlist
from coref.models.shortlists import ShortlistCache
from coref.settings import TrialSettings
from coref.training.adaptation import ANCHORS, adapt
from coref.training.knowledge import Knowledge
from coref.training.lessons import Lesson, forced_spans
from coref.training.trainer import fit


class Learner:
    def __init__(self, source: Model, texts: Sequence[Text]) -> None:
        self.source, self.texts = source, tuple(texts)
        self._cache = ShortlistCache(source)

    def ask(
        self,
        model: Model,
        labels: Sequence[Label],
        k: int,
        settings: TrialSettings,
        cycle: int,
        skipped: Sequence[tuple[int, int, int]] = (),
    ) -> np.ndarray:
        """Up to k new spans, as rows of (document, start, end) in reading order."""
        strategy = load_strategy(settings.strategy)
        random = np.random.default_rng([settings.seed, cycle])
        asked = [*((label.document, *label.span) for label in labels), *skipped]
        labelled = np.array(asked).reshape(-1, 3)
        if strategy.asks_about == "all-spans":
            spans = self._all_spans[~is_among(self._all_spans, labelled)]
            return select(spans, random.random(len(spans)), k, settings, random)
        fresh = model is self.source and not asked
        pool = self._source_pool if fresh else self.score(model, labelled)
        if not len(pool.spans):
            return pool.spans
        if strategy.formula:
            scores: ArrayLike = deciding_scores(pool, strategy.formula, k, settings)
        else:
            scores = strategy.score(pool, random)
        return select(pool.spans, scores, k, settings, random)

    def score(self, model: Model, labelled: np.ndarray) -> ScoredPool:
        shortlists = [list(self._shortlists(model, text)) for text in self.texts]
        return ScoredPool(model, self.texts, shortlists, labelled)

    def learn(
        self,
        labels: Sequence[Label],
        passages: Sequence[Passage],
        settings: TrialSettings,
        dev_score: Callable[[Model], float] | None = None,
    ) -> Model:
        """Fine-tune the source model on all the labels so far."""
        documents = self._knowledge(labels, passages)
        recipe = settings.fine_tuning
        if not documents:
            return self.source
        if recipe.method == "gradient":
            return fit(self.source, documents, recipe.training, settings.seed, dev_score)
        width = self.source.settings.max_span_width
        lessons = [
            Lesson(
                known,
                self._cache(known.text),
                self._cache.spans(known.text, forced_spans(known, width)),
            )
            for known in documents
        ]
        return adapt(self.source, lessons, self._anchors(settings.seed), recipe)

    def predict(self, model: Model, texts: Sequence[Text]) -> list[tuple[Cluster, ...]]:
        return model.resolve([self._shortlists(model, text) for text in texts])

    @cached_property
    def _source_pool(self) -> ScoredPool:
        return self.score(self.source, np.zeros((0, 3), dtype=int))

    @cached_property
    def _all_spans(self) -> np.ndarray:
        return all_spans(self.texts, self.source.settings.max_span_width)

    @torch.no_grad()
    def _shortlists(self, model: Model, text: Text) -> Iterable[Shortlist]:
        yield from self._cache(text) if model.spans is self.source.spans else model.shortlists(text)

    def _anchors(self, seed: int) -> torch.Tensor:
        blocks = [block.spans.evidence for text in self.texts for block in self._cache(text)]
        starts = np.cumsum([0, *map(len, blocks)])
        drawn = np.random.default_rng(seed).integers(starts[-1], size=ANCHORS)
        owners = np.searchsorted(starts, drawn, side="right") - 1
        rows = zip(owners.tolist(), (drawn - starts[owners]).tolist(), strict=True)
        return torch.stack([blocks[owner][row] for owner, row in rows])

    def _knowledge(self, labels: Sequence[Label], passages: Sequence[Passage]) -> list[Knowledge]:
        by_document = defaultdict(list)
        for label in labels:
            by_document[label.document].append(label)
        complete_until = {passage.document: passage.last for passage in passages}
        return [
            Knowledge(
                self.texts[document],
                {x.span: x.antecedent for x in by_document[document] if x.answer != "not-mention"},
                frozenset(x.span for x in by_document[document] if x.answer == "not-mention"),
                complete_until.get(document),
            )
            for document in sorted({*by_document, *complete_until})
        ]
