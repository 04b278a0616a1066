"""The model's part in a project: the simulation's `Learner`, given the project's answers."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import torch

from coref.active.learner import Learner
from coref.active.questions import Answers, SpanQuestion
from coref.active.source_choice import likeliest_source
from coref.annotation.events import Task
from coref.annotation.progress import Progress
from coref.document import Cluster, Span, Text
from coref.models.linker import NEW
from coref.models.model import Model, Shortlist, gather_clusters
from coref.models.spans import Spans
from coref.settings import FineTuning, TrialSettings
from coref.training.partial_annotation import PartialAnnotation


class Assistant:
    """Of several sources, the first is the declared one, and the labels choose."""

    def __init__(
        self, sources: Mapping[str, Model], texts: Sequence[Text], pool: int, singletons: bool
    ) -> None:
        """The texts after the first `pool` are learned from, and never asked about."""
        for source in sources.values():
            source.features.fill(texts)
        self._texts, self._pool = texts, pool
        self._learners = {n: Learner(model, texts, singletons) for n, model in sources.items()}
        self._askers = {n: Learner(model, texts[:pool], singletons) for n, model in sources.items()}
        for name, asker in self._askers.items():
            asker.shortlists = self._learners[name].shortlists
        self._learned = lru_cache(maxsize=4)(self._learn)
        self._blocks = lru_cache(maxsize=16)(self._shortlist)
        self._resolved = lru_cache(maxsize=16)(self._resolve)
        self._at_batch: tuple[int, tuple[str, Model]] | None = None

    def learned(self, progress: Progress) -> tuple[str, Model]:
        """The source's name, and the model that every answer makes of it."""
        settings = progress.settings
        return self._learned(progress.answers, settings.fine_tuning, settings.seed)

    def behind_batch(self, progress: Progress) -> tuple[str, Model]:
        """Those that chose the present batch. No later answer makes them wait for a fit."""
        seen, known = progress.cycles[-1].seen if progress.cycles else 0, self._at_batch
        if not known or known[0] != seen:
            self._at_batch = known = seen, self.learned(progress.at_batch())
        return known[1]

    def source(self, name: str) -> tuple[str, Model]:
        return name, self._learners[name].source

    def choose(self, progress: Progress, size: int, cycle: int, barred: np.ndarray) -> np.ndarray:
        """The strategy's batch, as rows of (document, start, end)."""
        (name, model), every = self.learned(progress), progress.answers
        answers = Answers(
            tuple(label for label in every.labels if label.document < self._pool),
            tuple(passage for passage in every.passages if passage.document < self._pool),
        )
        asker, skipped = self._askers[name], barred.tolist()
        return asker.batch(lambda: model, answers, size, progress.settings, cycle, skipped)

    def predict(
        self, fitted: tuple[str, Model], documents: Sequence[int]
    ) -> list[tuple[Cluster, ...]]:
        return self._learners[fitted[0]].predict(fitted[1], [self._texts[n] for n in documents])

    def clusters(self, progress: Progress, document: int) -> tuple[Cluster, ...]:
        """As the model behind the present batch has them."""
        mentions, antecedents = self._resolved(self.behind_batch(progress), document)
        return gather_clusters([(a, b) for a, b in mentions.bounds.tolist()], antecedents)

    @torch.no_grad()
    def antecedents(self, progress: Progress, task: Task, span: Span) -> list[Span]:
        """The latest mention of each entity that the model sees, the likeliest first."""
        fitted, text = self.behind_batch(progress), self._texts[task.document]
        model, blocks = fitted[1], self._blocks(fitted, task.document)
        proposable = PartialAnnotation(text).clip(span, model.settings.max_span_width)
        asked = model.described(text, blocks, [proposable], model.describe_alone).for_linking()
        mentions, antecedents = self._resolved(fitted, task.document)
        (options,) = model.linker.options(asked, mentions, antecedents)
        ranked = options.mention[0, options.scores[0].argsort(descending=True)]
        return [(start, end) for start, end in mentions.bounds[ranked[ranked != NEW]].tolist()]

    def _learn(self, answers: Answers, recipe: FineTuning, seed: int) -> tuple[str, Model]:
        name = next(iter(self._learners))
        if len(self._learners) > 1:
            caches = {name: learner.shortlists for name, learner in self._learners.items()}
            name = likeliest_source(caches, SpanQuestion().annotations(answers, self._texts))
        settings = TrialSettings(fine_tuning=recipe, seed=seed)
        return name, self._learners[name].learn(answers.labels, answers.passages, settings)

    @torch.no_grad()
    def _shortlist(self, fitted: tuple[str, Model], document: int) -> list[Shortlist]:
        """A recipe that moves the span scorer proposes other spans than the source."""
        name, model = fitted
        return list(self._learners[name].shortlists.of_descendant(model, self._texts[document]))

    @torch.no_grad()
    def _resolve(self, fitted: tuple[str, Model], document: int) -> tuple[Spans, list[int]]:
        model = fitted[1]
        mentions = Spans.concatenate([*map(model.mentions, self._blocks(fitted, document))])
        (choices,), _ = model.linker.link([mentions], model.linker.start(1))
        return mentions, choices.antecedents
