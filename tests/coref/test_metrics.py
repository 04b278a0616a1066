import csv
import tracemalloc
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from coref.corpora import download
from coref.errors import CorpusError
from coref.formats import read_documents
from coref.metrics import COUNT_COLUMNS, METRICS, count, f1_scores, precision_recall_f1

CASES = Path(__file__).with_name("scorer_cases")
SCORER = (
    "https://raw.githubusercontent.com/conll/reference-coreference-scorers/v8.01/test/DataFiles"
)
ALIGNED = COUNT_COLUMNS.index("ceafe_recall_numerator")


def clusters(text):
    return [[(ord(letter), ord(letter)) for letter in cluster] for cluster in text.split()]


@st.composite
def clusterings(draw):
    owner = draw(st.dictionaries(st.integers(0, 11), st.integers(0, 4)))
    return [{(i, i) for i in owner if owner[i] == cluster} for cluster in set(owner.values())]


def by_definition(key, response):
    """The recall counts of each metric, straight from its paper."""
    found = set().union(*response)
    pieces = [sum(bool(k & r) for r in response) + len(k - found) for k in key]
    padded = response + [set()] * (len(key) - len(response))
    aligned = max(
        sum(2 * len(k & r) / (len(k) + len(r)) for k, r in zip(key, order, strict=True))
        for order in permutations(padded, len(key))
    )
    mentions = sum(map(len, key))
    return [
        (mentions - sum(pieces), mentions - len(key)),
        (sum(len(k & r) / len(k) for k in key for r in response for _ in k & r), mentions),
        (aligned, len(key)),
        (len(found & set().union(*key)), mentions),
    ]


def test_the_worked_example_of_pradhan_et_al_2014():
    precision, recall, _ = precision_recall_f1(count(clusters("abc defg"), clusters("ab cd fghi")))
    assert precision == pytest.approx([2 / 5, 4 / 8, 1.3 / 3, 6 / 8])
    assert recall == pytest.approx([2 / 5, (35 / 12) / 7, 1.3 / 2, 6 / 7])


@given(clusterings(), clusterings())
def test_counts_follow_the_definitions(key, response):
    expected = np.hstack([by_definition(response, key), by_definition(key, response)])
    assert count(key, response) == pytest.approx(expected.ravel())


def test_alignment_is_optimal_where_greed_is_not():
    counts = count(clusters("abcde fg"), clusters("abcfg de"))
    assert counts[ALIGNED] == pytest.approx(8 / 7)


@pytest.mark.parametrize("sizes", [(3, 40), (40, 3), (30, 30), (90, 120), (200, 150)])
def test_sparse_alignment_equals_the_dense_one(sizes):
    random = np.random.default_rng(0)
    for _ in range(5):
        key, response = (
            [{(i, i) for i in np.flatnonzero(owner == n).tolist()} for n in set(owner)]
            for owner in (random.integers(size, size=300) for size in sizes)
        )
        dense = np.array([[2 * len(k & r) / (len(k) + len(r)) for r in response] for k in key])
        best = dense[linear_sum_assignment(dense, maximize=True)].sum()
        assert count(key, response)[ALIGNED] == pytest.approx(best, abs=1e-9)


def test_a_long_chain_of_confused_entities_needs_little_memory():
    """A dense matrix of these clusters would take 200 MB."""
    key, response = ([[(i, i), (i + 1, i + 1)] for i in range(s, 10_000, 2)] for s in (0, 1))
    count(key[:3], response[:3])  # SciPy's import is not to be measured.
    tracemalloc.start()
    try:
        assert count(key, response)[ALIGNED] == pytest.approx(2500)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_singletons_are_dropped_from_both_sides():
    counts = count(clusters("ab c d"), clusters("abc e"), singletons=False)
    assert counts.tolist() == count(clusters("ab"), clusters("abc")).tolist()


def test_nothing_scores_zero_without_dividing_by_it():
    with np.errstate(all="raise"):
        assert set(map(float, f1_scores(count([], [])).values())) == {0.0}


def test_scores_keep_the_leading_dimensions():
    perfect, poor = count(clusters("ab"), clusters("ab")), count(clusters("ab"), clusters("a b"))
    scores = f1_scores([[perfect, poor]])
    assert scores["f1"] == pytest.approx(np.array([[1, (0 + 2 / 3 + 4 / 9) / 3]]))
    assert scores["mention_f1"].tolist() == [[1, 1]]


@pytest.fixture
def scorer_cases(monkeypatch):
    """The official scorer's test files, from a folder beside the mirror or else by download."""
    folder, files = "../scorer-cases", download.read_pins(CASES / "pins.tsv")
    if not download.local_folder(folder).is_dir():
        monkeypatch.delenv("COREFSWEEP_MIRROR", raising=False)
    try:
        return download.fetch(folder, SCORER, files, "The scorer's cases. Licence: CC BY-SA 4.0")
    except CorpusError as error:
        if "the connection failed" in str(error):
            pytest.skip("the official scorer's cases cannot be downloaded while offline")
        raise


def test_every_case_of_the_official_scorer(scorer_cases):
    """`scores.csv` has what the official scorer computes."""
    cases = list(csv.DictReader((CASES / "scores.csv").read_text().splitlines()))
    assert {c["response"] for c in cases} == {f.name for f in scorer_cases.glob("*.response")}
    for case in cases:
        key, response = (read_documents(scorer_cases / case[side]) for side in ("key", "response"))
        pairs = zip(key, response, strict=True)
        scores = precision_recall_f1(sum(count(k.clusters, r.clusters) for k, r in pairs))
        for measure, values in zip(("precision", "recall", "f1"), scores, strict=True):
            expected = [float(case[f"{metric}_{measure}"]) for metric in METRICS[:3]]
            assert values[:3] == pytest.approx(expected, abs=1e-6), (case["response"], measure)
