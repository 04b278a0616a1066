"""A probe: a few labelled passages, on which each source model is scored."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import cycle
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from analysis.errors import RequestError
from analysis.recommender.files import ProbeScores, ScoredProbe
from analysis.recommender.profile import predictions
from analysis.recommender.sampling import beginning
from coref.active.questions import PassageQuestion
from coref.active.strategies import question_of
from coref.document import Cluster, Document
from coref.metrics import count, f1_scores
from coref.settings import AnnotationCosts, FineTuning

if TYPE_CHECKING:
    from torch import Tensor

    from coref.models.model import Model

PROBE_HOURS = 1 / 3
PROBE_STRATEGY = "random-passages"
FEWEST_MENTIONS = 25
"""A probe with fewer says too little to choose a source or to move a forecast."""
HEAD_START = 0.05
"""Another source must score this much more than the one for the declared guidelines."""
SCORED_SUBWORDS = 2000
"""The models read at most this much of a probe, which bounds the time of an answer."""
_LONGEST_PASSAGE, _PASSAGE_CHARGE = 400, 30
_TRAINING = Lock()
"""Dropout draws on torch's one generator, so two requests at once would change each other."""


def hours_of(probe: ScoredProbe, costs: AnnotationCosts) -> float:
    """What a probe took to label."""
    return question_of(PROBE_STRATEGY).hours(costs, probe.mentions, probe.words)


def score_probe(
    sources: Mapping[str, Model],
    documents: Sequence[Document],
    singletons: bool = True,
    learner: str | None = None,
) -> ScoredProbe:
    """Score each source on labelled documents, and one of them after learning from these too.

    That one is `learner`, or else the `best_source`. Nothing is written to the cache. Raises
    `RequestError` if the documents have no mention.
    """
    mentions = sum(len(cluster) for document in documents for cluster in document.clusters)
    if not mentions:
        raise RequestError("probe", "it has no labelled mention")
    scored = _halvable(list(_affordable(next(iter(sources.values())), documents)))
    found = {name: (features, own) for name, features, own in predictions(sources, scored)}
    scores = {name: _scores(scored, predicted) for name, (_, predicted) in found.items()}
    words = sum(len(document.words) for document in documents)
    probe = ScoredProbe(words=words, mentions=mentions, scores=scores)
    learner = learner or best_source(probe, [*sources], singletons)
    predicted = _after_learning(sources[learner], scored, found[learner][0], singletons)
    return probe.model_copy(update={"learned": {learner: _scores(scored, predicted)}})


def best_source(probe: ScoredProbe, sources: Sequence[str], singletons: bool) -> str:
    """The first source, which fits the declared guidelines, unless another is clearly better."""
    if probe.mentions < FEWEST_MENTIONS:
        return sources[0]
    return max(sources, key=lambda n: probe.score(n, singletons) + HEAD_START * (n == sources[0]))


def simulated_probe(pool: Sequence[Document], seed: int) -> list[Document]:
    """Random passages, with their gold labels, until `PROBE_HOURS` are spent."""
    places = PassageQuestion().open_passages(pool, ())
    drawn, hours = [], 0.0
    for document, start, end in np.random.default_rng(seed).permutation(places).tolist():
        drawn.append(passage := pool[document].excerpt(range(start, end + 1)))
        mentions = sum(map(len, passage.clusters))
        hours += question_of(PROBE_STRATEGY).hours(AnnotationCosts(), mentions, end - start + 1)
        if hours >= PROBE_HOURS:
            break
    return drawn


def _scores(keys: Sequence[Document], responses: Sequence[Sequence[Cluster]]) -> ProbeScores:
    pairs = list(zip(keys, responses, strict=True))
    rules = (
        f1_scores(sum(count(key.clusters, response, rule) for key, response in pairs))
        for rule in (True, False)
    )
    both = [(round(float(s["f1"]), 4), round(float(s["mention_f1"]), 4)) for s in rules]
    return ProbeScores(with_singletons=both[0], without_singletons=both[1])


def _after_learning(
    source: Model, documents: Sequence[Document], features: Sequence[Tensor], singletons: bool
) -> list[tuple[Cluster, ...]]:
    """Each document's clusters, by the source as fine-tuned on the other half of the documents."""
    from coref.models.shortlists import ShortlistCache
    from coref.training.partial_annotation import PartialAnnotation
    from coref.training.recipes import Context, run_recipe

    start, recipe = copy(source), FineTuning()
    start.features = source.features.holding(documents, features)
    context = Context(recipe, 0, documents, ShortlistCache(source), singletons)
    labels = [PartialAnnotation.of_gold(document) for document in documents]
    with _TRAINING:
        models = [run_recipe(recipe.method, start, labels[half::2], context) for half in (1, 0)]
    return [
        model.resolve([model.shortlists(document, model.passes_threshold)])[0]
        for model, document in zip(cycle(models), documents)
    ]


def _halvable(documents: list[Document]) -> list[Document]:
    """The documents, but a lone one as its two halves."""
    if len(documents) > 1 or (words := len(documents[0].words)) < 2:
        return documents
    return [documents[0].excerpt(half) for half in (range(words // 2), range(words // 2, words))]


def _affordable(model: Model, documents: Sequence[Document]) -> Iterator[Document]:
    """The beginnings of documents, in a seeded order, up to `SCORED_SUBWORDS` in all."""
    subwords, left = model.features.quickest_encoder.subwords, SCORED_SUBWORDS
    filled = [document for document in documents if document.words]
    for index in np.random.default_rng(0).permutation(len(filled)):
        document = filled[index]
        most = min(left, max(_LONGEST_PASSAGE, SCORED_SUBWORDS // len(filled)))
        text = beginning(document, most)
        owners = [word for sentence in subwords.sentences(text) for word in sentence.words][:most]
        words = range(owners[-1] + 1)
        sentences, excerpt = text.excerpt(words).sentences, document.excerpt(words)
        yield Document("", sentences, excerpt.speakers, excerpt.clusters)  # With long words cut.
        if (left := left - len(owners) - _PASSAGE_CHARGE) < _PASSAGE_CHARGE:
            return
