"""Excerpts of texts, raw texts and documents, and evaluating anything that predicts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coref.active.evaluator import Evaluator
from coref.document import Document, in_groups
from coref.error_analysis.analysis import ErrorAnalysis
from coref.formats import RawText, raw_original
from coref.online.baselines import Rerunner

RAW = RawText.of_stretches(
    "d",
    "Ann's dog ran.  It saw her.",
    [[(0, 3), (3, 5), (6, 9), (10, 13), (13, 14)], [(16, 18), (19, 22), (23, 26), (26, 27)]],
    ["Jo", "Al"],
)
DOCUMENT = Document(
    "d", RAW.sentences, RAW.speakers, [[(0, 1), (7, 7)], [(0, 2), (5, 5)]], original=RAW
)


def mentions(document, first=0, stop=99):
    inside = (
        [document.words[a : b + 1] for a, b in cluster if first <= a and b < stop]
        for cluster in document.clusters
    )
    return sorted(filter(None, inside))


@given(st.integers(0, 9), st.integers(0, 9))
def test_an_excerpt_keeps_its_words_their_characters_and_the_mentions_inside(first, stop):
    excerpt = DOCUMENT.excerpt(range(first, stop))
    raw = raw_original(excerpt)
    assert excerpt.words == DOCUMENT.words[first:stop]
    assert excerpt.words == tuple(raw.source[a:b] for a, b in raw.characters)
    assert mentions(excerpt) == mentions(DOCUMENT, first, stop)


def test_an_excerpt_cuts_sentences_and_keeps_their_speakers():
    excerpt = DOCUMENT.excerpt(range(3, 6))
    assert excerpt == Document("d", [["ran", "."], ["It"]], ["Jo", "Al"], [[(2, 2)]])
    assert excerpt.original.source == "ran.  It"
    assert DOCUMENT.excerpt(range(9)) == DOCUMENT


def test_an_excerpt_may_leave_words_out():
    excerpt = DOCUMENT.excerpt([0, 1, 2, 3, 5, 6, 7])
    assert excerpt.sentences == (("Ann", "'s", "dog", "ran"), ("It", "saw", "her"))
    assert mentions(excerpt) == mentions(DOCUMENT)


@pytest.mark.parametrize(("words", "sizes"), [(0, [1, 1, 1]), (15, [2, 1]), (99, [3])])
def test_a_group_ends_once_it_has_enough_words(words, sizes):
    assert list(map(len, in_groups([DOCUMENT] * 3, words))) == sizes


class AnnAndHer:
    """A predictor that is no model."""

    def predict(self, texts):
        assert not any(isinstance(text, Document) for text in texts)
        return [(((0, 1), (7, 7)),) if "her" in text.words else () for text in texts]


def test_any_predictor_can_be_scored_analysed_and_run_online():
    assert Evaluator([DOCUMENT], True).evaluate(AnnAndHer()).scores["f1"] == pytest.approx(2 / 3)
    kinds = ErrorAnalysis.of(AnnAndHer(), [DOCUMENT], True).summary(0)["kinds"]
    assert kinds["missed_mention"]["count"] == 2
    online = Rerunner(AnnAndHer())
    first, second = (online.feed(words).clusters for words in DOCUMENT.sentences)
    assert (first, second) == ((), DOCUMENT.clusters[:1])
