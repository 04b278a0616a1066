import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coref.active.annotators.gold import GoldAnnotator
from coref.active.candidates import all_spans, is_among
from coref.active.strategies import load_strategy, uncertainty
from coref.active.strategies.selection import select
from coref.document import Document, Text
from coref.errors import StrategyError
from coref.settings import TrialSettings

LN2 = math.log(2)
QUARTER = 2 * LN2 - 0.75 * math.log(3)  # The entropy of (1/4, 3/4).


def pick(spans, scores, k, seed=0, **settings):
    random = np.random.default_rng(seed)
    return select(np.array(spans), scores, k, TrialSettings(**settings), random).tolist()


def test_equations_6_to_9():
    probability, entropy = np.array([0.5, 1, 0.25, 0]), np.array([1, 2, 4, 3])
    pool = SimpleNamespace(mention_probability=probability)
    assert uncertainty.mention_entropy(pool, None) == pytest.approx([LN2, 0, QUARTER, 0])
    assert uncertainty.conditional_entropy(probability, entropy) == pytest.approx([0.5, 2, 1, 0])
    joint = uncertainty.joint_entropy(probability, entropy)
    assert joint == pytest.approx([LN2 + 0.5, 2, QUARTER + 1, 0])


def test_the_paper_s_limit_can_read_fewer_documents_than_its_code_s():
    spans, scores = [[0, 0, 0], [0, 1, 1], [1, 0, 0], [2, 0, 0], [0, 2, 2]], [9, 8, 7, 6, 1]
    assert pick(spans, scores, 4, m=2) == [[0, 0, 0], [0, 1, 1], [0, 2, 2]]
    assert pick(spans, scores, 3, m=2, document_rule="first-distinct") == spans[:3]
    assert pick(spans, scores, 4, m=None) == spans[:4]


@given(
    st.lists(st.integers(0, 4), min_size=1, max_size=30),
    st.integers(1, 10),
    st.integers(1, 6),
    st.sampled_from(["top-spans", "first-distinct"]),
    st.randoms(),
)
def test_selection_is_algorithm_1(documents, k, m, rule, random):
    spans = [[document, i, i] for i, document in enumerate(documents)]
    scores = random.sample(range(1000), len(spans))
    queue = sorted(spans, key=lambda span: -scores[span[1]])
    ranked = [span[0] for span in queue]
    read = (ranked if rule == "top-spans" else list(dict.fromkeys(ranked)))[:m]
    expected = sorted([span for span in queue if span[0] in read][:k])
    assert pick(spans, scores, k, m=m, document_rule=rule) == expected


def test_the_seed_breaks_ties():
    spans = [[0, i, i] for i in range(5)]
    picks = [pick(spans, [1, 1, 1, 1, 0], 1, seed)[0][1] for seed in range(40)]
    assert set(picks) == {0, 1, 2, 3}
    assert picks == [pick(spans, [1, 1, 1, 1, 0], 1, seed)[0][1] for seed in range(40)]


def test_all_spans_stay_within_a_sentence_and_the_width():
    spans = all_spans([Text("a", [["a", "b", "c"], [], ["d"]]), Text("b", [["e"]])], width=2)
    first = [[0, 0, 0], [0, 0, 1], [0, 1, 1], [0, 1, 2], [0, 2, 2], [0, 3, 3]]
    assert spans.tolist() == [*first, [1, 0, 0]]
    assert np.flatnonzero(is_among(spans, np.array([[0, 1, 2], [1, 0, 0]]))).tolist() == [3, 6]


@pytest.mark.parametrize(
    ("scores", "cause"), [([1], "one score for each"), ([1, math.nan], "NaN"), ("ab", "numbers")]
)
def test_a_strategy_that_breaks_its_contract_is_named(scores, cause):
    with pytest.raises(StrategyError, match=f"mine:odd .*{cause}"):
        pick([[0, 0, 0], [0, 1, 1]], scores, 1, strategy="mine:odd")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mentent", "did you mean ment-ent"),
        ("no_such_module:f", "No module named"),
        ("math:nothing", "no attribute"),
        ("math:pi", "must be a function"),
    ],
)
def test_a_strategy_that_cannot_be_loaded_says_why(name, cause):
    with pytest.raises(StrategyError, match=cause):
        load_strategy(name)


def test_the_annotator_gives_the_most_recent_antecedent():
    words = ["Ann", "told", "Bo", "she", "met", "Ann", "today"]
    annotator = GoldAnnotator(
        [Document("d", [words], clusters=[[(0, 0), (3, 3), (5, 5)], [(2, 2)]])]
    )
    labels = [annotator.judge_span(0, span) for span in [(0, 0), (2, 2), (3, 3), (5, 5), (2, 3)]]
    assert [(x.answer, x.antecedent, annotator.true_kind(x)) for x in labels] == [
        ("first-mention", None, "linked"),
        ("first-mention", None, "singleton"),
        ("linked", (0, 0), "pronoun"),
        ("linked", (3, 3), "linked"),
        ("not-mention", None, "non_mention"),
    ]
    assert list(annotator.read_document(0)) == labels[:4]
    assert list(annotator.read_document(0, after=(3, 3))) == labels[3:4]
