from collections import Counter

import numpy as np
import pytest

from coref.active.annotators.gold import GoldAnnotator
from coref.active.answers import Answers
from coref.active.questions import MentionsQuestion, PassageQuestion, Query, SpanQuestion
from coref.active.records import Label
from coref.corpora import load_corpus
from coref.document import Document
from coref.errors import AnswerError

SENTENCES = ["Ann met Bo .", "It rained hard .", "She saw the old dog .", "It bit her ."]
ANN, BO, SHE, DOG, IT, HER = (0, 0), (2, 2), (8, 8), (10, 12), (14, 14), (16, 16)
STORY = Document("d", map(str.split, SENTENCES), clusters=[[ANN, SHE, HER], [BO], [DOG, IT]])
FIRST, SECOND, THIRD, FOURTH = [0, 0, 3], [0, 4, 7], [0, 8, 13], [0, 14, 17]


def ask(question, batch, earlier=None, k=99, singletons=True):
    query = Query(np.array(batch), k, None, earlier or Answers(), singletons)
    *_, answers = question.ask(GoldAnnotator([STORY]), query)
    return answers


def words_read(question, answers):
    return {document: len(words) for document, words in question.words_read(answers).items()}


def links(answers):
    return [(x.span, x.antecedent, x.searched_from) for x in answers.labels]


def corrections(answers):
    return sum(label.asked is not None for label in answers.labels)


def test_passages_are_whole_sentences_and_close_once_read():
    question = PassageQuestion(words=4)
    assert question.open_passages([STORY], []).tolist() == [FIRST, SECOND, THIRD, FOURTH]
    assert PassageQuestion(words=5).open_passages([STORY], []).tolist() == [
        [0, 0, 7],
        THIRD,
        FOURTH,
    ]
    read = ask(question, [SECOND, THIRD], k=1).passages
    assert question.open_passages([STORY], read).tolist() == [FIRST, THIRD, FOURTH]


def test_a_passage_in_mid_document_links_only_to_what_was_read_and_pays_only_for_that():
    question = PassageQuestion(words=4)
    alone = ask(question, [FOURTH])
    assert links(alone) == [(IT, None, 14), (HER, None, 14)]
    assert words_read(question, alone) == {0: 4}
    both = ask(question, [FIRST, FOURTH])
    assert links(both) == [(ANN, None, 0), (BO, None, 0), (IT, None, 14), (HER, ANN, 14)]
    assert words_read(question, both) == {0: 8}
    (annotation,) = both.annotations([STORY.text])
    assert annotation.complete == ((0, (3, 3)), (14, (17, 17)))
    assert annotation.searched_from == {IT: 14, HER: 14}


@pytest.mark.parametrize(("scope", "singletons"), [("document", True), ("read", False)])
def test_links_out_of_a_passage_cost_the_text_before_it(scope, singletons):
    question = PassageQuestion(words=4, links=scope)
    answers = ask(question, [FOURTH], singletons=singletons)
    assert links(answers) == [(IT, DOG, 0), (HER, SHE, 0)]
    assert words_read(question, answers) == {0: 18}


def test_a_passage_that_was_cut_short_is_finished_first():
    question = PassageQuestion(words=4)
    begun = ask(question, [THIRD], k=1)
    assert words_read(question, begun) == {0: 1}
    more = ask(question, [FIRST, THIRD], begun, k=2)
    assert [label.span for label in more.labels] == [DOG, ANN]
    (annotation,) = (begun + more).annotations([STORY.text])
    assert annotation.complete == ((8, (13, 13)), (0, ANN))


def test_mentions_only_tells_training_nothing_of_links():
    question = MentionsQuestion(words=4)
    (annotation,) = ask(question, [THIRD, FOURTH]).annotations([STORY.text])
    assert (annotation.mentions(), annotation.antecedents) == ({SHE, DOG, IT, HER}, {})


def test_a_near_miss_is_corrected_once_and_stays_a_non_mention():
    batch = [[0, 10, 11], [0, 11, 12], [0, 12, 12], [0, 4, 5]]
    assert not corrections(ask(SpanQuestion(), batch))
    question = SpanQuestion(correct=True)
    answers = ask(question, batch)
    assert answers.labels[0] == Label(document=0, span=DOG, answer="first-mention", asked=(10, 11))
    (annotation,) = answers.annotations([STORY.text])
    assert (annotation.mentions(), corrections(answers)) == ({DOG}, 1)
    assert annotation.non_mentions == {(start, end) for _, start, end in batch}
    assert not corrections(ask(question, [[0, 12, 12]]))  # One word of three is not near.


def test_a_correction_gives_way_once_its_mention_is_asked_about():
    query = Query(np.array([[0, 10, 11], [0, *DOG]]), 2)
    one, both = SpanQuestion(correct=True).ask(GoldAnnotator([STORY]), query)
    assert [(x.span, x.asked) for x in one.labels] == [(DOG, (10, 11))]
    assert [x.answer for x in both.labels] == ["not-mention", "first-mention"]


def test_a_careless_reader_overlooks_mentions_moves_boundaries_and_links_wrongly():
    documents, faults = load_corpus("sample-dialogue").documents, Counter()
    question = PassageQuestion(words=10_000)
    batch = question.open_passages(documents, [])
    right, given = (
        {(x.document, x.span): x for x in [*question.ask(a, Query(batch, 10**6))][-1].labels}
        for a in (GoldAnnotator(documents), GoldAnnotator(documents, 0.3))
    )
    faults["moved"] = len(given.keys() - right.keys())
    faults["overlooked"] = len(right.keys() - given.keys()) - faults["moved"]
    for (document, span), label in given.items():
        question.check(label, documents[document])
        entity = {s: i for i, c in enumerate(documents[document].clusters) for s in c}
        if span in entity and label.antecedent in entity:
            faults["linked"] += entity[span] != entity[label.antecedent]
    assert {kind: count / len(right) for kind, count in faults.items()} == pytest.approx(
        {"moved": 0.1, "overlooked": 0.1, "linked": 0.07}, abs=0.035
    )


@pytest.mark.parametrize(
    ("question", "label", "cause"),
    [
        (MentionsQuestion(), {"span": ANN, "answer": "first-mention"}, "one of mention"),
        (PassageQuestion(), {"span": ANN, "answer": "not-mention"}, "one of first-mention"),
        (SpanQuestion(), {"span": SHE, "answer": "linked"}, "needs an antecedent"),
        (SpanQuestion(), {"span": SHE, "answer": "linked", "antecedent": HER}, "start before"),
        (SpanQuestion(), {"span": (17, 18), "answer": "not-mention"}, "18 words"),
    ],
)
def test_each_kind_refuses_what_cannot_be_its_answer(question, label, cause):
    with pytest.raises(AnswerError, match=cause):
        question.check(Label(document=0, **label), STORY)
