"""The model's side of Algorithm 1: ask about spans, and learn from the answers. Holds no gold."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from coref.active.candidates import Candidates
from coref.active.pool import ScoredPool
from coref.active.questions import Answers
from coref.active.records import Label, Passage
from coref.active.selection import all_spans
from coref.active.strategies import load_strategy, question_of
from coref.document import Cluster, Text
from coref.errors import SettingsError
from coref.models.model import Model
from coref.models.shortlists import ShortlistCache
from coref.settings import TrialSettings
from coref.training.recipes import Context, load_recipe


class Learner:
    def __init__(self, source: Model, texts: Sequence[Text], singletons: bool = True) -> None:
        self.source, self.texts, self._singletons = source, tuple(texts), singletons
        self.shortlists = ShortlistCache(source)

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
        return self.batch(lambda: model, Answers(tuple(labels)), k, settings, cycle, skipped)

    def batch(
        self,
        model: Callable[[], Model],
        answers: Answers,
        k: int,
        settings: TrialSettings,
        cycle: int,
        skipped: Sequence[tuple[int, int, int]] = (),
    ) -> np.ndarray:
        """The next questions, of any kind. `model` is called only if the strategy needs it."""
        strategy = load_strategy(settings.strategy)
        shown = [(x.document, *span) for x in answers.labels for span in (x.span, x.asked) if span]
        asked = np.array([*shown, *skipped], dtype=int).reshape(-1, 3)

        def candidates() -> Candidates:
            scorer = model()
            is_fresh = scorer is self.source and not len(asked)
            return self._source_candidates if is_fresh else self.score(scorer, asked)

        given = self.texts, settings, strategy.question, answers, asked
        pool = ScoredPool(
            *given, candidates, lambda: self._source_candidates, lambda: self._all_spans
        )
        return strategy.choose(pool, k, settings.m, np.random.default_rng([settings.seed, cycle]))

    def score(self, model: Model, labelled: np.ndarray) -> Candidates:
        self._encode(model, self.texts)
        shortlists = [list(self.shortlists.of_descendant(model, text)) for text in self.texts]
        return Candidates(model, self.texts, shortlists, labelled)

    def learn(
        self,
        labels: Sequence[Label],
        passages: Sequence[Passage],
        settings: TrialSettings,
        dev_score: Callable[[Model], float] | None = None,
    ) -> Model:
        """Fine-tune the source model on all the labels so far."""
        recipe, answers = load_recipe(settings.fine_tuning), Answers(tuple(labels), tuple(passages))
        if not answers:
            return self.source
        annotations = question_of(settings.strategy).annotations(answers, self.texts)
        context = Context(
            settings.fine_tuning,
            settings.seed,
            self.texts,
            self.shortlists,
            self._singletons,
            dev_score,
        )
        model = recipe(self.source, annotations, context)
        if not isinstance(model, Model):
            raise SettingsError(
                f"the recipe {settings.fine_tuning.method} must return a model, "
                f"not {type(model).__name__}"
            )
        return model

    def predict(self, model: Model, texts: Sequence[Text]) -> list[tuple[Cluster, ...]]:
        self._encode(model, texts)
        return model.resolve(
            [self.shortlists.of_descendant(model, text, to_link=True) for text in texts]
        )

    def _encode(self, model: Model, texts: Sequence[Text]) -> None:
        """A trained encoder runs on all the texts at once, which fills a GPU's batches."""
        if model.features is not self.source.features:
            model.features.fill(texts)

    @cached_property
    def _source_candidates(self) -> Candidates:
        return self.score(self.source, np.zeros((0, 3), dtype=int))

    @cached_property
    def _all_spans(self) -> np.ndarray:
        return all_spans(self.texts, self.source.settings.max_span_width)
