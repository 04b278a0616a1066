import pytest
from hypothesis import given
from hypothesis import strategies as st

from coref.active.evaluator import Evaluator
from coref.document import Document, Text
from coref.error_analysis.analysis import ErrorAnalysis
from coref.error_analysis.comparison import Comparison
from coref.error_analysis.kinds import BOUNDARY, ERROR_KINDS, EXTRA, MERGED, MISSED, SPLIT
from coref.error_analysis.mention_types import MentionTypes
from coref.metrics import count, f1_scores

#        0   1   2   3   4     5 6   7    8    9   10  11  12 13 14   15  16
WORDS = "Ann met the old nurse . She gave Bob her car ; he thanked her for it".split()  # noqa: SIM905
ANN, NURSE, SHE, BOB, HER, CAR, HE, HER_AGAIN, IT = (
    *((0, 0), (2, 4), (6, 6), (8, 8), (9, 9)),
    *((9, 10), (12, 12), (14, 14), (16, 16)),
)
KEY = [[ANN, SHE, HER, HER_AGAIN], [NURSE], [BOB, HE], [CAR, IT]]


def document(clusters):
    return Document("d", [WORDS[:6], WORDS[6:]], clusters=clusters)


def analysed(response, singletons=True):
    return ErrorAnalysis([(document(KEY), document(response))], singletons)


def f1(key, response, singletons=True):
    return float(f1_scores(count(key, response, singletons))["f1"])


@pytest.mark.parametrize(
    ("response", "kind", "expected"),
    [
        ([[ANN, SHE, HER_AGAIN], *KEY[1:]], MISSED, [("pronoun", "her")]),
        ([KEY[0], KEY[1], KEY[3]], MISSED, [("name", "Bob"), ("pronoun", "he")]),
        ([*KEY, [(7, 7)]], EXTRA, [("other", "gave")]),
        ([*KEY[:3], [CAR, IT, (13, 13)]], EXTRA, [("other", "thanked")]),
        ([KEY[0], [(4, 4)], *KEY[2:]], BOUNDARY, [("other", "the old nurse")]),
        ([KEY[0] + KEY[2], KEY[1], KEY[3]], MERGED, [("name", "Bob")]),
        (
            [KEY[0] + KEY[1] + KEY[3], KEY[2]],
            MERGED,
            [("other", "her car"), ("other", "the old nurse")],
        ),
        ([[ANN, SHE], [HER, HER_AGAIN], *KEY[1:]], SPLIT, [("pronoun", "her")]),
        ([[ANN], [SHE, HER, HER_AGAIN], *KEY[1:]], SPLIT, [("name", "Ann")]),
    ],
)
def test_errors_of_one_kind_cost_all_that_was_lost(response, kind, expected):
    kinds = analysed(response).summary(None)["kinds"]
    own = kinds.pop(kind)
    assert [(each["type"], each["text"]) for each in own["examples"]] == expected
    assert own["count"] == len(expected) == sum(one["count"] for one in own["by_type"].values())
    assert own["f1_cost"] == pytest.approx(1 - f1(KEY, response))
    assert {(other["count"], other["f1_cost"]) for other in kinds.values()} == {(0, 0)}


def test_each_kind_is_put_right_by_itself():
    """`he` is in Ann's entity, `it` is missed, and `nurse` is cut short."""
    response = [[*KEY[0], HE], [(4, 4)], [BOB], [CAR]]
    corrected = {
        MISSED: [*response[:3], KEY[3]],
        EXTRA: response,
        BOUNDARY: [response[0], [NURSE], *response[2:]],
        MERGED: [KEY[0], [HE], *response[1:]],
        SPLIT: [KEY[0], [(4, 4)], KEY[2], [CAR]],
    }
    kinds = analysed(response).summary(None)["kinds"]
    assert {kind: own["f1_cost"] for kind, own in kinds.items()} == pytest.approx(
        {kind: f1(KEY, clusters) - f1(KEY, response) for kind, clusters in corrected.items()}
    )
    (merge,), (split,) = kinds[MERGED]["examples"], kinds[SPLIT]["examples"]
    assert (merge["text"], merge["entity"], merge["merged_with"]["text"]) == ("he", "Bob", "Ann")
    assert (split["before"], split["after"]) == (". She gave Bob her car ;", "thanked her for it")
    assert split["split_from"]["span"] == BOB

    trial = Evaluator([document(KEY)], singletons=True).score([response])
    assert trial.errors == {kind: (own["count"], own["f1_cost"]) for kind, own in kinds.items()}


def test_a_pronoun_is_no_piece_of_a_longer_mention():
    errors = Comparison(WORDS, [[CAR]], [[HER]]).errors
    assert [error.kind for error in errors] == [MISSED, EXTRA]


def test_without_singletons_neither_side_has_any():
    summary = analysed([KEY[0], [(7, 7)], *KEY[2:]], singletons=False).summary(None)
    assert summary["conll_f1"] == 1
    assert not any(kind["count"] for kind in summary["kinds"].values())


def test_a_merge_is_mended_by_parting_the_entities_and_not_by_losing_one():
    merged = analysed([KEY[0] + KEY[2], KEY[1], KEY[3]])
    lost = analysed([KEY[0], KEY[1], KEY[3]])
    assert merged.right_in(analysed(KEY), None)[MERGED]["count"] == 1
    assert merged.right_in(lost, None)[MERGED]["count"] == 0
    assert lost.right_in(merged, None)[MISSED]["count"] == 2
    split = analysed([[ANN], [SHE, HER, HER_AGAIN], *KEY[1:]])
    assert [split.right_in(other, 0)[SPLIT]["count"] for other in (split, merged)] == [0, 1]


@pytest.mark.parametrize(
    ("sentence", "span", "expected"),
    [
        ("Mr. Darcy 's aunt left", (0, 2), "name"),
        ("Mr. Darcy 's aunt left", (0, 3), "other"),
        ('" Dogs chase dogs', (1, 1), "other"),
        ("That was odd", (0, 0), "other"),
        ("My God , I fell", (0, 1), "other"),
        ("My God , I fell", (3, 3), "pronoun"),
        ("in 1984", (1, 1), "other"),
    ],
)
def test_types_of_mention(sentence, span, expected):
    assert MentionTypes(Text("", [sentence.split()]))(span) == expected


spans = st.builds(lambda start, more: (start, start + more), st.integers(0, 14), st.integers(0, 2))
clusterings = st.dictionaries(spans, st.integers(0, 4), max_size=14).map(
    lambda owners: [[s for s in owners if owners[s] == n] for n in sorted(set(owners.values()))]
)


@given(clusterings.filter(bool), clusterings)
def test_the_errors_are_all_that_lies_between_a_response_and_its_key(key, response):
    first = Comparison(WORDS, key, response)
    assert first.counts() == pytest.approx(count(key, response))
    found = {kind: sum(error.kind == kind for error in first.errors) for kind in ERROR_KINDS}
    exact = len(first.key.keys() & first.response.keys())
    assert exact + found[BOUNDARY] + found[MISSED] == len(first.key)
    assert exact + found[BOUNDARY] + found[EXTRA] == len(first.response)
    assert not any(map(first.has_right, first.errors))
    assert all(map(Comparison(WORDS, key, key).has_right, first.errors))

    for kind in (BOUNDARY, EXTRA, MERGED, SPLIT, MISSED):
        now = Comparison(WORDS, key, response)
        response = now.corrected(error for error in now.errors if error.kind == kind)
    assert document(response).clusters == document(key).clusters
