"""The model's part in a project: the loop after its answers, and what the model would suggest."""

import threading
from collections.abc import Mapping
from functools import lru_cache

import torch

from coref.active.answers import Answers
from coref.active.learner import Learner
from coref.active.loop import Loop
from coref.annotation.progress import Progress
from coref.annotation.tasks import Task
from coref.document import Cluster, Span
from coref.models.linker import NEW
from coref.models.model import Model, Shortlist, gather_clusters
from coref.models.spans import Spans
from coref.settings import FineTuning, TrialSettings
from coref.training.partial_annotation import PartialAnnotation

MENTIONS_A_PASSAGE = 20


class Assistant:
    """Holds a project's source models, and the last few that were fitted. It encodes the texts."""

    def __init__(self, sources: Mapping[str, Model], progress: Progress) -> None:
        pool, others = progress.pool, progress.texts[len(progress.pool) :]
        self._learners = {}
        for name, source in sources.items():
            source.features.fill(progress.texts)
            learner = Learner(source, pool, progress.setup.singletons, other_texts=others)
            self._learners[name] = learner
        self._fitted = lru_cache(maxsize=4)(self._fit)
        self._resolved = lru_cache(maxsize=16)(_resolve)
        self._behind_batch: tuple[int, Loop] | None = None
        self._unaided: tuple[int, Loop, dict[int, tuple[Cluster, ...]]] | None = None
        self._fitting = threading.Lock()

    def loop(self, progress: Progress, recipe: FineTuning | None = None) -> Loop:
        """The loop that has been told every answer so far, fitted by `recipe` or else its own."""
        settings = progress.settings.model_copy(update={"fine_tuning": recipe} if recipe else {})
        return self._fitted(settings, progress.answers)

    def loop_behind_batch(self, progress: Progress) -> Loop:
        """The loop that chose the present batch. Its model gives hints without a new fit."""
        seen, known = progress.cycles[-1].seen if progress.cycles else 0, self._behind_batch
        if not known or known[0] != seen:
            self._behind_batch = known = seen, self.loop(progress.at_batch())
        return known[1]

    def clusters(self, progress: Progress, document: int) -> tuple[Cluster, ...]:
        """A document's clusters, by the model behind the present batch."""
        _, mentions, antecedents = self._resolved(self.loop_behind_batch(progress), document)
        return gather_clusters([(a, b) for a, b in mentions.bounds.tolist()], antecedents)

    def unaided_clusters(self, progress: Progress, document: int) -> tuple[Cluster, ...]:
        """Like `clusters`, had that model learned from people's answers alone."""
        seen, known = progress.cycles[-1].seen, self._unaided
        if not known or known[0] != seen:
            self._unaided = known = seen, self.loop(progress.at_batch().by_people), {}
        _, loop, found = known
        if document not in found:
            (found[document],) = loop.predict([progress.texts[document]])
        return found[document]

    def ranked_passages(self, progress: Progress, wanted: int) -> list[Task]:
        """The open passages, as the strategy ranks them if it does, and otherwise by `passages`.

        It is asked for enough labels to fill the `wanted` number of passages.
        """
        ranks = progress.task_kind == "passage" and not progress.by_document
        plan = {"m": None} | ({} if ranks else {"strategy": "passages"})
        loop = Loop(self._learners, progress.settings.model_copy(update=plan), progress.answers)
        closed = [task[:3] for task in progress.closed]
        rows = loop.query(wanted * MENTIONS_A_PASSAGE, len(progress.cycles), closed=closed).rows
        return [Task(document, start, end, "passage") for document, start, end in rows.tolist()]

    @torch.no_grad()
    def antecedents(self, progress: Progress, document: int, span: Span) -> list[Span]:
        """The latest mention of each entity that a span might join, the likeliest first."""
        loop, text = self.loop_behind_batch(progress), progress.texts[document]
        model, (blocks, mentions, antecedents) = loop.model, self._resolved(loop, document)
        proposable = PartialAnnotation(text).clip(span, model.settings.max_span_width)
        asked = model.described(text, blocks, [proposable], model.describe_alone).for_linking()
        (options,) = model.linker.options(asked, mentions, antecedents)
        ranked = options.mention[0, options.scores[0].argsort(descending=True)]
        return [(start, end) for start, end in mentions.bounds[ranked[ranked != NEW]].tolist()]

    def _fit(self, settings: TrialSettings, answers: Answers) -> Loop:
        loop = Loop(self._learners, settings, answers)
        with self._fitting:
            _ = loop.model
        return loop


@torch.no_grad()
def _resolve(loop: Loop, document: int) -> tuple[list[Shortlist], Spans, list[int]]:
    """A document's shortlists, its predicted mentions, and their antecedents."""
    model, text = loop.model, loop.learner.training_texts[document]
    blocks = list(loop.learner.shortlists.of_descendant(model, text))
    mentions = Spans.concatenate([*map(model.mentions, blocks)])
    (choices,), _ = model.linker.link([mentions], model.linker.start(1))
    return blocks, mentions, choices.antecedents
