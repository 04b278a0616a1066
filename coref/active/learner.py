"""What can be done with one source model and one pool: fine-tune, score candidates, and predict."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from coref.active.answers import Answers
from coref.active.candidates import Candidates, Stretches, all_spans
from coref.document import Cluster, Text
from coref.errors import SettingsError
from coref.models.model import Model
from coref.models.shortlists import ShortlistCache
from coref.settings import TrialSettings
from coref.training.recipes import Context, load_recipe


class Learner:
    """Keeps what all the cycles and trials of a source model on the pool `texts` can share.

    `other_texts` have labels from elsewhere, and are never asked about. They are numbered on from
    the pool's last. `singletons` and `dev_score` are for a recipe's `Context`.
    """

    def __init__(
        self,
        source: Model,
        texts: Sequence[Text],
        singletons: bool = True,
        *,
        other_texts: Sequence[Text] = (),
        dev_score: Callable[[Model], float] | None = None,
    ) -> None:
        self.source, self.texts, self.singletons = source, tuple(texts), singletons
        self.training_texts = (*texts, *other_texts)
        self.shortlists = ShortlistCache(source)
        self._dev_score = dev_score

    def learn(self, answers: Answers, settings: TrialSettings) -> Model:
        """Fine-tune the source model by the settings' recipe. With no answers, return it as is."""
        tuning, texts = settings.fine_tuning, self.training_texts
        recipe = load_recipe(tuning)
        if not answers:
            return self.source
        context = Context(
            tuning, settings.seed, texts, self.shortlists, self.singletons, self._dev_score
        )
        model = recipe(self.source, answers.annotations(texts), context)
        if not isinstance(model, Model):
            raise SettingsError(
                f"the recipe {tuning.method} must return a model, not {type(model).__name__}"
            )
        return model

    def score(self, model: Model, labelled: np.ndarray, closed: Stretches = ()) -> Candidates:
        """A model's candidates in the pool, but for `labelled` spans and those in `closed` text."""
        self._encode(model, self.texts)
        shortlists = [list(self.shortlists.of_descendant(model, text)) for text in self.texts]
        return Candidates(model, self.texts, shortlists, labelled, closed)

    def predict(self, model: Model, texts: Sequence[Text]) -> list[tuple[Cluster, ...]]:
        """Each text's clusters, by the source or a model that was made from it."""
        self._encode(model, texts)
        return model.resolve(
            [self.shortlists.of_descendant(model, text, to_link=True) for text in texts]
        )

    @cached_property
    def source_candidates(self) -> Candidates:
        """All the source model's candidates in the pool."""
        return self.score(self.source, np.zeros((0, 3), dtype=int))

    @cached_property
    def all_spans(self) -> np.ndarray:
        """Every span of the pool that the model could propose, as (document, start, end)."""
        return all_spans(self.texts, self.source.settings.max_span_width)

    def _encode(self, model: Model, texts: Sequence[Text]) -> None:
        """Run a trained encoder on all the texts at once, which fills a GPU's batches."""
        if model.features is not self.source.features:
            model.features.fill(texts)
