from collections import Counter

import pytest

from coref.active.annotators.gold import GoldAnnotator
from coref.active.simulation import Simulation
from coref.corpora import load_corpus
from coref.document import reading_key
from coref.models.store import read_model
from coref.settings import TrialSettings

DOCUMENTS = load_corpus("sample-dialogue").documents
SPANS = [
    (number, span)
    for number, document in enumerate(DOCUMENTS)
    for span in {*(s for c in document.clusters for s in c), *((i, i + 1) for i in range(40))}
]


def answers(*arguments):
    annotator = GoldAnnotator(DOCUMENTS, *arguments)
    return [annotator.judge_span(*place) for place in SPANS]


def test_the_given_share_of_answers_is_wrong_and_the_seed_says_which():
    noisy = answers(0.1, 0)
    wrong = [given for given, right in zip(noisy, answers(), strict=True) if given != right]
    assert len(wrong) / len(SPANS) == pytest.approx(0.1, abs=0.02)
    assert min(Counter(label.answer for label in wrong).values()) > 20
    for label in (label for label in wrong if label.antecedent):
        assert reading_key(label.antecedent) < reading_key(label.span)
        clusters = DOCUMENTS[label.document].clusters
        assert not any({label.span, label.antecedent} <= set(cluster) for cluster in clusters)
    backwards = GoldAnnotator(DOCUMENTS, 0.1, 0)
    assert (
        [backwards.judge_span(*place) for place in SPANS[::-1]]
        == noisy[::-1]
        != answers(0.1, 1)[::-1]
    )


@pytest.mark.parametrize("strategy", ["ment-ent", "whole-doc"])
def test_a_trial_learns_from_the_wrong_answers(small_model, strategy):
    simulation = Simulation(read_model(small_model).load(), load_corpus("sample-dialogue").split(0))
    clean, noisy = (
        list(simulation.run(TrialSettings(strategy=strategy, spans=150, annotator_error=error)))
        for error in (0, 1)
    )
    assert clean[1].kinds == noisy[1].kinds
    assert noisy[-1].evaluation.scores["f1"] < clean[-1].evaluation.scores["f1"] - 0.03
