"""The one loop of active learning, for simulations and labelling projects alike.

It asks and is told, and never sees who answers:

    loop = Loop(learners, settings)
    for cycle in ...:
        query = loop.query(k, cycle)
        loop = loop.updated(answers to that query)
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from coref.active.answers import NO_ANSWERS, Answers
from coref.active.candidates import Stretches
from coref.active.learner import Learner
from coref.active.pool import Pool
from coref.active.questions import Query
from coref.active.source_choice import likeliest_source
from coref.active.strategies import load_strategy
from coref.document import Cluster, Text
from coref.models.model import Model
from coref.settings import TrialSettings


class Loop:
    """The state after some answers, which are all that it takes to resume.

    `learners` has one for each source model, by name. The first is the declared source, and the
    answers may choose another. Give `source` where their choice is already known.
    """

    def __init__(
        self,
        learners: Mapping[str, Learner],
        settings: TrialSettings,
        answers: Answers = NO_ANSWERS,
        source: str | None = None,
    ) -> None:
        self._learners, self.settings, self.answers = learners, settings, answers
        if source is None:
            texts = next(iter(learners.values())).training_texts
            source = likeliest_source(learners, answers.annotations(texts))
        self.source, self.learner = source, learners[source]

    @cached_property
    def model(self) -> Model:
        """The source model, fine-tuned on all the answers when it is first needed."""
        return self.learner.learn(self.answers, self.settings)

    def query(self, k: int, cycle: int, barred: Stretches = (), closed: Stretches = ()) -> Query:
        """Have the strategy choose what to ask for the next k labels.

        `cycle` seeds its random draws. It asks about no span that is `barred`, and about no span or
        passage that starts in `closed` text.
        """
        settings, size = self.settings, len(self.learner.texts)
        in_pool = Answers(
            tuple(label for label in self.answers.labels if label.document < size),
            tuple(passage for passage in self.answers.passages if passage.document < size),
        )
        strategy = load_strategy(settings.strategy)
        pool = Pool(
            self.learner, lambda: self.model, settings, strategy.question, in_pool, barred, closed
        )
        rows = strategy.choose(pool, k, settings.m, np.random.default_rng([settings.seed, cycle]))
        return Query(rows, k, settings.m, in_pool, self.learner.singletons)

    def updated(self, answers: Answers) -> "Loop":
        """The loop after it is told some more answers."""
        return Loop(self._learners, self.settings, self.answers + answers)

    def predict(self, texts: Sequence[Text]) -> list[tuple[Cluster, ...]]:
        """Each text's clusters, by `model`."""
        return self.learner.predict(self.model, texts)
