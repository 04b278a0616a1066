"""A model's view of unlabelled text: what the strategies are given."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from coref.active.candidates import Candidates
from coref.active.questions import Answers, Question
from coref.active.records import Label
from coref.active.selection import is_among
from coref.document import Text
from coref.settings import TrialSettings


class ScoredPool:
    """Implements `strategies.Pool`. The arrays are read-only, since cells share the source's."""

    def __init__(
        self,
        texts: Sequence[Text],
        settings: TrialSettings,
        question: Question,
        answers: Answers,
        asked: np.ndarray,
        candidates: Callable[[], Candidates],
        source_candidates: Callable[[], Candidates],
        all_spans: Callable[[], np.ndarray],
    ) -> None:
        self.texts, self.settings, self.answers = tuple(texts), settings, answers
        self.question: Any = question
        self._asked, self._score, self._all_spans = asked, candidates, all_spans
        self._source_candidates = source_candidates

    @cached_property
    def candidates(self) -> Candidates:
        return self._score()

    @property
    def source_candidates(self) -> Candidates:
        """The source model's, whether labelled or not. They are found once for all cycles."""
        return self._source_candidates()

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.answers.labels

    @property
    def spans(self) -> np.ndarray:
        return self.candidates.spans

    @property
    def mention_probability(self) -> np.ndarray:
        return self.candidates.mention_probability

    @property
    def cluster_entropy(self) -> np.ndarray:
        return self.candidates.cluster_entropy

    @property
    def antecedent_cluster_entropy(self) -> np.ndarray:
        return self.candidates.antecedent_cluster_entropy

    @cached_property
    def span_embeddings(self) -> np.ndarray:
        return self.candidates.embeddings()

    @cached_property
    def labelled_embeddings(self) -> np.ndarray:
        return self.candidates.embeddings_of([(x.document, x.span) for x in self.labels])

    @cached_property
    def gradient_embeddings(self) -> np.ndarray:
        error = (self.mention_probability - (self.mention_probability > 0.5)).astype(np.float32)
        gradients = self.candidates.embeddings(with_bias=True)
        gradients *= error[:, None]
        return gradients

    @cached_property
    def seconds(self) -> np.ndarray:
        reached = np.zeros(len(self.texts), dtype=int)
        for document, words in self.question.words_read(self.answers).items():
            reached[document] = words
        unread = (self.spans[:, 2] + 1 - reached[self.spans[:, 0]]).clip(min=0)
        return 3600 * self.question.hours(self.settings.costs, 1, unread)

    @property
    def all_spans(self) -> np.ndarray:
        """Every unlabelled span that a model could propose. It needs no model."""
        spans = self._all_spans()
        return spans[~is_among(spans, self._asked)]

    @property
    def open_passages(self) -> np.ndarray:
        """For questions about passages. It needs no model."""
        return self.question.open_passages(self.texts, self.answers.passages)
