"""What a strategy is given: the unlabelled text, and what the latest model makes of it."""

from collections.abc import Callable
from functools import cached_property
from typing import cast

import numpy as np

from coref.active.answers import Answers
from coref.active.candidates import Candidates, Stretches, is_among, starts_in
from coref.active.learner import Learner
from coref.active.questions import MentionsQuestion, PassageQuestion, QuestionKind
from coref.models.model import Model
from coref.settings import TrialSettings


class Pool:
    """All that a strategy may know. None of it is gold, and none is computed until it is read.

    Unless it says otherwise, an array has a row for each unlabelled candidate. Those that several
    trials share are read-only.
    """

    def __init__(
        self,
        learner: Learner,
        latest_model: Callable[[], Model],
        settings: TrialSettings,
        question: QuestionKind,
        answers: Answers,
        barred: Stretches = (),
        closed: Stretches = (),
    ) -> None:
        self.texts, self.settings, self.question = learner.texts, settings, question
        self.answers, self.labels = answers, answers.labels
        self._learner, self._latest_model, self._closed = learner, latest_model, closed
        shown = [(x.document, *span) for x in self.labels for span in (x.span, x.asked) if span]
        self._asked = np.array([*shown, *barred], dtype=int).reshape(-1, 3)

    @cached_property
    def candidates(self) -> Candidates:
        """The latest model's candidates that have not been asked about."""
        model = self._latest_model()
        if model is self._learner.source and not len(self._asked) and not self._closed:
            return self.source_candidates
        return self._learner.score(model, self._asked, self._closed)

    @property
    def source_candidates(self) -> Candidates:
        """The source model's candidates, labelled or not. They are found once for all cycles."""
        return self._learner.source_candidates

    @property
    def all_spans(self) -> np.ndarray:
        """Every unlabelled span that a model could propose, be it a candidate or not."""
        spans = self._learner.all_spans
        return spans[~(is_among(spans, self._asked) | starts_in(spans, self._closed))]

    @property
    def open_passages(self) -> np.ndarray:
        """For a question about passages: those left to read, as (document, start, end)."""
        question = cast(PassageQuestion | MentionsQuestion, self.question)
        passages = question.open_passages(self.texts, self.answers.passages)
        return passages[~starts_in(passages, self._closed)]

    @property
    def spans(self) -> np.ndarray:
        """[candidates, 3]: the position in `texts`, the start and the end."""
        return self.candidates.spans

    @property
    def mention_probability(self) -> np.ndarray:
        """The probability that the span is a mention: P(X = 1)."""
        return self.candidates.mention_probability

    @property
    def cluster_entropy(self) -> np.ndarray:
        """H(C | X = 1) in nats, over the entities so far and a new one."""
        return self.candidates.cluster_entropy

    @property
    def antecedent_cluster_entropy(self) -> np.ndarray:
        """The cluster entropy, from antecedent probabilities summed in each predicted cluster."""
        return self.candidates.antecedent_cluster_entropy

    @cached_property
    def span_embeddings(self) -> np.ndarray:
        """[candidates, size]: the input of the mention scorer's last layer."""
        return self.candidates.embeddings()

    @cached_property
    def labelled_embeddings(self) -> np.ndarray:
        """[labels, size]: the same input for each of `labels`."""
        return self.candidates.embeddings_of([(x.document, x.span) for x in self.labels])

    @cached_property
    def gradient_embeddings(self) -> np.ndarray:
        """[candidates, size + 1]: that layer's gradient, were the likelier answer the true one."""
        error = (self.mention_probability - (self.mention_probability > 0.5)).astype(np.float32)
        gradients = self.candidates.embeddings(with_bias=True)
        gradients *= error[:, None]
        return gradients

    @cached_property
    def seconds(self) -> np.ndarray:
        """What asking about the span next would cost, with the reading that it needs."""
        reached = np.zeros(len(self.texts), dtype=int)
        for document, words in self.question.words_read(self.answers).items():
            reached[document] = len(words)
        unread = (self.spans[:, 2] + 1 - reached[self.spans[:, 0]]).clip(min=0)
        return 3600 * self.question.hours(
            self.settings.costs, 1, unread, 0, self.settings.annotator
        )
