"""The model's part in a project: the simulation's `Learner`, and hints for the annotator."""

from collections.abc import Sequence
from functools import lru_cache

import torch

from coref.active.learner import Learner
from coref.active.records import Label, Passage
from coref.active.selection import unread
from coref.annotation.events import Batch
from coref.annotation.progress import Progress
from coref.document import Span, Text, reading_key
from coref.metrics import count, f1_scores
from coref.models.linker import NEW
from coref.models.model import Model, Shortlist
from coref.models.spans import Spans
from coref.settings import TrialSettings
from coref.training.partial_annotation import PartialAnnotation

SUGGESTIONS = 6
WATCHED_WORDS = 50_000
"""The change in predictions is measured on documents spread over the pool, of about this size."""


class Assistant:
    def __init__(self, source: Model, texts: Sequence[Text]) -> None:
        source.features.fill(texts)
        self._texts, self._learner = texts, Learner(source, texts)
        words = sum(len(text.words) for text in texts)
        self._watched = texts[:: 1 + words // (WATCHED_WORDS + 1)]
        self._learned = lru_cache(maxsize=4)(self._learn)
        self._blocks = lru_cache(maxsize=8)(self._shortlist)
        self._resolved = lru_cache(maxsize=8)(self._resolve)

    def model(self, progress: Progress, cycles: int | None = None) -> Model:
        """From the answers of the first `cycles`, or from all."""
        answers = tuple(progress.labels(cycles)), tuple(progress.passages(cycles))
        return self._learned(*answers, progress.settings)

    def next_batch(self, progress: Progress) -> Batch:
        settings, done, labels = progress.settings, progress.answered_cycles, progress.labels()
        model = self.model(progress)
        size, queries = max(0, min(settings.k, settings.spans - len(labels))), []
        if progress.question.by_passage:
            size *= any(unread(self._texts, progress.passages(), settings.seed))
        elif size:
            asked = self._learner.ask(model, labels, size, settings, done + 1, progress.skipped())
            size, queries = len(asked), asked.tolist()
        before = self.model(progress, done - 1) if done else model
        change = None if before is model else self._change(before, model)
        return Batch(size=size, queries=tuple(queries), budget=settings.spans, change=change)

    def mentions(self, progress: Progress, document: int) -> list[Span]:
        """Those that the model behind the present batch predicts."""
        mentions, _ = self._resolved(self.model(progress, -1), document)
        return [(start, end) for start, end in mentions.bounds.tolist()]

    @torch.no_grad()
    def suggestions(self, progress: Progress, document: int, span: Span) -> list[Span]:
        """The latest mention of each of the likeliest entities, the best first."""
        model, text = self.model(progress, -1), self._texts[document]
        proposable = PartialAnnotation(text).clip(span, model.settings.max_span_width)
        blocks = self._blocks(model, document)
        asked = model.described(text, blocks, [proposable], model.describe_alone).for_linking()
        mentions, antecedents = self._resolved(model, document)
        (options,) = model.linker.options(asked, mentions, antecedents)
        ranked = options.mention[0, options.scores[0].argsort(descending=True)]
        found = [(start, end) for start, end in mentions.bounds[ranked[ranked != NEW]].tolist()]
        refused = {
            r.span for r in progress.replies if (r.document, r.answer) == (document, "not-mention")
        }
        fitting = (s for s in found if s not in refused and reading_key(s) < reading_key(span))
        return list(fitting)[:SUGGESTIONS]

    def _learn(
        self, labels: Sequence[Label], passages: Sequence[Passage], settings: TrialSettings
    ) -> Model:
        return self._learner.learn(labels, passages, settings)

    @torch.no_grad()
    def _shortlist(self, model: Model, document: int) -> list[Shortlist]:
        """A recipe that moves the span scorer proposes other spans than the source."""
        return list(self._learner.shortlists.of_descendant(model, self._texts[document]))

    @torch.no_grad()
    def _resolve(self, model: Model, document: int) -> tuple[Spans, list[int]]:
        blocks = self._blocks(model, document)
        mentions = Spans.concatenate([model.mentions(block) for block in blocks])
        (antecedents,), _ = model.linker.link([mentions], model.linker.start(1))
        return mentions, antecedents

    def _change(self, before: Model, after: Model) -> float:
        old, new = (self._learner.predict(model, self._watched) for model in (before, after))
        return 0.0 if old == new else 1 - float(f1_scores(sum(map(count, old, new)))["f1"])
