"""A probe: a few labelled passages, on which each source model is scored."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from analysis.errors import RequestError
from analysis.recommender.files import ProbeScores, ScoredProbe
from analysis.recommender.profile import predictions
from analysis.recommender.sampling import beginning
from coref.active.questions import PassageQuestion
from coref.active.strategies import question_of
from coref.document import Document
from coref.metrics import count, f1_scores
from coref.settings import AnnotationCosts

if TYPE_CHECKING:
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


def hours_of(probe: ScoredProbe, costs: AnnotationCosts) -> float:
    """What a probe took to label."""
    return question_of(PROBE_STRATEGY).hours(costs, probe.mentions, probe.words)


def score_probe(sources: Mapping[str, Model], documents: Sequence[Document]) -> ScoredProbe:
    """Score each source on labelled documents. Raises `RequestError` if they have no mention."""
    mentions = sum(len(cluster) for document in documents for cluster in document.clusters)
    if not mentions:
        raise RequestError("probe", "it has no labelled mention")
    scored, scores = list(_affordable(next(iter(sources.values())), documents)), {}
    for name, _, predicted in predictions(sources, scored):
        pairs = list(zip(scored, predicted, strict=True))
        rules = (
            f1_scores(sum(count(key.clusters, response, rule) for key, response in pairs))
            for rule in (True, False)
        )
        both = [(round(float(s["f1"]), 4), round(float(s["mention_f1"]), 4)) for s in rules]
        scores[name] = ProbeScores(with_singletons=both[0], without_singletons=both[1])
    return ScoredProbe(words=sum(len(d.words) for d in documents), mentions=mentions, scores=scores)


def best_source(probe: ScoredProbe, declared: str, singletons: bool) -> str:
    """The source for the declared guidelines, unless the probe clearly favours another."""
    if probe.mentions < FEWEST_MENTIONS:
        return declared
    return max(
        probe.scores, key=lambda n: probe.score(n, singletons) + HEAD_START * (n == declared)
    )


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
