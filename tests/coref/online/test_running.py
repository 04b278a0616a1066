"""Running F1 and the edit analysis, on outputs written by hand or drawn at random."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coref.document import Document
from coref.metrics import count
from coref.online import Mention, Revision, Update
from coref.online.edits import Judge, edit_examples, edit_metrics
from coref.online.running import PrefixScorer, running_f1

A, B, C, D, E = ((word, word) for word in range(5))


def prefix_counts(key, outputs, singletons=True):
    """`outputs` has the words so far, and the clusters, after each sentence."""
    scorer, before, first_word, rows = PrefixScorer(key, singletons), [], 0, []
    for words, clusters in outputs:
        after = [
            Mention(span, antecedent, cluster[0])
            for cluster in clusters
            for span, antecedent in zip(cluster, [None, *cluster], strict=False)
        ]
        rows.append(scorer.step(Update.between(before, after, first_word, after), words))
        before, first_word = after, words
    return rows


def test_a_worked_example():
    # Word 0 is no mention, so the first prefix has nothing to score.
    # {B} {C} against {B C}: MUC 0; B3 has P 1 and R 1/2, so 2/3; CEAF has P 1/3 and R 2/3, so 4/9.
    # The third prefix is right, and its correction leaves the second's score as it was.
    outputs = [(1, [[A]]), (3, [[B], [C]]), (4, [[B, C, D]])]
    first = prefix_counts([[B, C, D]], outputs)
    mean = ((0 + 2 / 3 + 4 / 9) / 3 + 1) / 2
    assert running_f1([first]) == pytest.approx(mean)
    wrong, unscorable = prefix_counts([[A, B]], [(2, [])]), prefix_counts([], [(2, [[A, B]])])
    assert running_f1([first, wrong, unscorable, []]) == pytest.approx((mean + 0) / 2)


def grouped(owners, words):
    clusters = {}
    for (start, end), owner in sorted(owners.items()):
        if end < words:
            clusters.setdefault(owner, []).append((start, end))
    return list(clusters.values())


SPANS = st.builds(lambda start, more: (start, start + more), st.integers(0, 9), st.integers(0, 1))
OWNERS = st.dictionaries(SPANS, st.integers(0, 5), min_size=8)


@given(OWNERS, st.lists(OWNERS, min_size=6, max_size=6), st.booleans(), st.booleans())
def test_updates_give_the_counts_of_a_plain_recomputation(gold, answers, revises, singletons):
    outputs = [
        (2 * number, grouped(answer if revises else answers[0], 2 * number))
        for number, answer in enumerate(answers, 1)
    ]
    plain = [count(grouped(gold, words), clusters, singletons) for words, clusters in outputs]
    assert np.allclose(prefix_counts(grouped(gold, 12), outputs, singletons), plain)


DOCUMENT = Document("d", [["Ann", "Bob", "she", "rain", "Rome"]], clusters=[[A, C], [B], [E]])


def decision(span, link):
    return None if link == "absent" else Mention(span, link, link or span)


@pytest.mark.parametrize(
    ("span", "before", "after", "singletons", "verdict"),
    [
        (C, B, A, True, ("link", "fixed")),
        (C, A, None, True, ("link", "broken")),
        (C, None, B, True, ("link", "swapped")),
        (B, A, None, True, ("link", "fixed")),
        (D, A, B, True, ("link", "swapped")),
        (C, "absent", A, True, ("mention", "fixed")),
        (C, "absent", B, True, ("mention", "swapped")),
        (D, A, "absent", True, ("mention", "fixed")),
        (D, "absent", None, True, ("mention", "broken")),
        (E, None, "absent", True, ("mention", "broken")),
        (E, None, "absent", False, None),
        (D, A, None, False, ("link", "fixed")),
    ],
)
def test_verdicts(span, before, after, singletons, verdict):
    revision = Revision(span, decision(span, before), decision(span, after))
    edits = Judge(0, DOCUMENT, singletons).edits([revision])
    assert [(edit.subject, edit.outcome) for edit in edits] == ([verdict] if verdict else [])


def test_what_only_follows_from_another_revision_is_no_edit():
    renamed = Revision(D, Mention(D, C, C), Mention(D, C, A))
    nearer = Revision(D, Mention(D, A, A), Mention(D, C, A))
    assert not list(Judge(0, DOCUMENT, True).edits([renamed, nearer]))


def test_shares_and_examples():
    changes = [(C, B, A), (C, "absent", A), (D, "absent", None), (D, A, B)]
    revisions = [Revision(s, decision(s, old), decision(s, new)) for s, old, new in changes]
    edits = list(Judge(0, DOCUMENT, True).edits(revisions))
    assert {name: value for name, value in edit_metrics(edits).items() if value} == {
        **{"edits": 4, "edits_fixed": 0.5, "edits_broken": 0.25, "edits_swapped": 0.25},
        **{"edits_link_fixed": 0.25, "edits_mention_fixed": 0.25},
        **{"edits_mention_broken": 0.25, "edits_link_swapped": 0.25},
    }
    assert edit_metrics([]) == {"edits": 0}
    assert "Ann Bob [ she ] rain Rome" in edit_examples(edits, [DOCUMENT])
    private = edit_examples(edits, None)
    assert "linked to (1, 1)" in private
    assert not [word for word in DOCUMENT.words if word in private]
