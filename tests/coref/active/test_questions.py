from collections import Counter

import numpy as np
import pytest

from coref.active.annotator import SimulatedAnnotator
from coref.active.questions import Answers, MentionsQuestion, PassageQuestion, SpanQuestion
from coref.active.records import Label
from coref.corpora import load_corpus
from coref.document import Document
from coref.errors import AnswerError

SENTENCES = ["Ann met Bo .", "It rained hard .", "She saw the old dog .", "It bit her ."]
ANN, BO, SHE, DOG, IT, HER = (0, 0), (2, 2), (8, 8), (10, 12), (14, 14), (16, 16)
STORY = Document("d", map(str.split, SENTENCES), clusters=[[ANN, SHE, HER], [BO], [DOG, IT]])
FIRST, SECOND, THIRD, FOURTH = [0, 0, 3], [0, 4, 7], [0, 8, 13], [0, 14, 17]


def ask(question, batch, earlier=None, k=99, singletons=True):
    annotator = SimulatedAnnotator([STORY], singletons=singletons)
    return question.simulate(annotator, np.array(batch), earlier or Answers(), k, None)


def links(answers):
    return [(x.span, x.antecedent, x.searched_from) for x in answers.labels]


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
    assert question.words_read(alone) == {0: 4}
    both = ask(question, [FIRST, FOURTH])
    assert links(both) == [(ANN, None, 0), (BO, None, 0), (IT, None, 14), (HER, ANN, 14)]
    assert question.words_read(both) == {0: 8}
    (annotation,) = question.annotations(both, [STORY.text])
    assert annotation.complete == ((0, (3, 3)), (14, (17, 17)))
    assert annotation.searched_from == {IT: 14, HER: 14}


@pytest.mark.parametrize(("scope", "singletons"), [("document", True), ("read", False)])
def test_links_out_of_a_passage_cost_the_text_before_it(scope, singletons):
    question = PassageQuestion(words=4, links=scope)
    answers = ask(question, [FOURTH], singletons=singletons)
    assert links(answers) == [(IT, DOG, 0), (HER, SHE, 0)]
    assert question.words_read(answers) == {0: 18}


def test_a_passage_that_was_cut_short_is_finished_first():
    question = PassageQuestion(words=4)
    begun = ask(question, [THIRD], k=1)
    assert question.words_read(begun) == {0: 1}
    more = ask(question, [FIRST, THIRD], begun, k=2)
    assert [label.span for label in more.labels] == [DOG, ANN]
    (annotation,) = question.annotations(begun + more, [STORY.text])
    assert annotation.complete == ((8, (13, 13)), (0, ANN))


def test_mentions_only_tells_training_nothing_of_links():
    question = MentionsQuestion(words=4)
    (annotation,) = question.annotations(ask(question, [THIRD, FOURTH]), [STORY.text])
    assert (annotation.mentions(), annotation.antecedents) == ({SHE, DOG, IT, HER}, {})


def test_a_near_miss_is_corrected_once_and_stays_a_non_mention():
    batch = [[0, 10, 11], [0, 11, 12], [0, 12, 12], [0, 4, 5]]
    assert not ask(SpanQuestion(), batch).corrections
    question = SpanQuestion(correct=True)
    answers = ask(question, batch)
    assert answers.labels[0] == Label(document=0, span=DOG, answer="first-mention", asked=(10, 11))
    (annotation,) = question.annotations(answers, [STORY.text])
    assert (annotation.mentions(), answers.corrections) == ({DOG}, 1)
    assert annotation.non_mentions == {(start, end) for _, start, end in batch}
    assert not ask(question, [[0, 12, 12]]).corrections  # One word of three is not near.


def test_a_careless_reader_overlooks_mentions_moves_boundaries_and_links_wrongly():
    documents, faults = load_corpus("sample-dialogue").documents, Counter()
    question = PassageQuestion(words=10_000)
    batch = question.open_passages(documents, [])
    right, given = (
        {
            (x.document, x.span): x
            for x in question.simulate(a, batch, Answers(), 10**6, None).labels
        }
        for a in (SimulatedAnnotator(documents), SimulatedAnnotator(documents, 0.3))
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
