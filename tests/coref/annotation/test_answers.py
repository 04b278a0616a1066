import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coref.annotation.backlog import Backlog
from coref.annotation.entities import contradictions
from coref.annotation.hints import adjustments, proposals, suggestions
from coref.annotation.measuring.agreement import agreement
from coref.annotation.project import StaleError
from coref.annotation.storage.events import Batch, Replies, Undo
from coref.annotation.storage.ledger import Ledger
from coref.annotation.tasks import PassageReply, SpanReply, Task

QUERIES = [(0, word, word) for word in range(10, 30)]
FIRST, SECOND, THIRD = PASSAGES = [Task(0, n, n + 99, "passage") for n in (0, 100, 200)]


def said(word, answer="first-mention", antecedent=None, **more):
    fields = {"document": 0, "span": (word, word), "answer": "linked" if antecedent else answer}
    return SpanReply(**fields | more, antecedent=antecedent)


def marked(task, *links):
    return PassageReply(task=task, answer="confirmed", links=links)


def change(project, reply, annotator=""):
    project.answer(reply, annotator, changes=project.progress().counted[reply.task].number)


class Model:
    """Stands in for the assistant, with fixed predictions."""

    def __init__(self, *clusters):
        self.clusters = lambda *_: clusters
        self.antecedents = lambda *_: [cluster[-1] for cluster in clusters]


def test_a_correction_keeps_the_later_answers(project_with):
    project = project_with(queries=QUERIES)
    for word in range(10, 26):
        project.answer(said(word, seconds=5))
    seen = project.progress().counted[said(17).task].number
    change(project, said(17, "not-mention", seconds=2))
    progress = project.progress()
    expected = ["first-mention"] * 7 + ["not-mention"] + ["first-mention"] * 8
    assert [label.answer for label in progress.answers.labels] == expected
    assert (progress.counted[said(17).task].seconds, progress.ledger.seconds[""]) == (5, 82)
    with pytest.raises(StaleError):
        project.answer(said(17, "skip"), changes=seen)


STEPS = st.tuples(
    st.sampled_from(["ann", "bo"]),
    st.sampled_from(["undo", "redo", "skip", "first-mention", "not-mention"]),
    st.integers(10, 12),
)


@given(st.lists(STEPS, max_size=40))
def test_undo_and_redo_are_a_walk_through_each_person_s_own_history(steps):
    events = [Batch(size=9, budget=9, queries=QUERIES)]
    history, place = {"ann": [{}], "bo": [{}]}, {"ann": 0, "bo": 0}
    for name, what, word in steps:
        if what not in ("undo", "redo"):
            history[name][place[name] + 1 :] = [history[name][place[name]] | {word: what}]
            events.append(Replies(replies=[said(word, what)], annotator=name))
        elif place[name] == (0 if what == "undo" else len(history[name]) - 1):
            continue
        else:
            events.append(Undo(event=what, annotator=name))
        place[name] += -1 if what == "undo" else 1
    ledger = Ledger(events)
    for name, own in history.items():
        now = {t.start: x[name].reply.answer for t, x in ledger.opinions.items() if name in x}
        assert now == own[place[name]]
    assert ledger.cycles[0].answers == sum(map(len, ledger.opinions.values()))


def test_only_confirmed_text_trains(project_with):
    held_out = Task(1, 0, 99, "held-out")
    project = project_with("passages", passages=PASSAGES, held_out=[held_out])
    project.take("ann", 1, 60)
    project.answer(PassageReply(task=SECOND, answer="skip", links=[((101, 101), None)]))
    project.answer(marked(held_out, ((1, 1), None)))
    assert not project.progress().answers
    project.answer(marked(THIRD, ((205, 205), (3, 4)), ((209, 209), (205, 205))))
    answers = project.progress().answers
    assert [(x.start, x.last) for x in answers.passages] == [(200, (299, 299))]
    assert [label.searched_from for label in answers.labels] == [200, 0]
    assert project.progress().spent.hours == pytest.approx((3 * 16 + 200 * 0.13) / 3600)


def test_a_task_is_one_person_s_until_their_time_is_up(project_with):
    project = project_with(queries=QUERIES, spans=3)
    anns, bos = project.take("ann", 2, 600), project.take("bo", None, 6000)
    assert [task.start for task in (*anns, *bos)] == [10, 11, 12]
    assert not project.take("cy", None, 600)
    later = Backlog(project.progress(), now=time.time() + 3000)
    assert list(later.open_tasks("cy")) == anns


def test_people_read_different_documents_while_there_are_any(project_with):
    project = project_with("whole-doc", size=999, spans=999)
    tasks = [project.take(name, 1, 600)[0] for name in ("ann", "bo", "cy", "di")]
    assert sorted(task[:2] for task in tasks[:3]) == [(0, 0), (1, 0), (2, 0)]
    assert tasks[3].start == 100
    project.answer(marked(tasks[2]), "cy")
    assert project.take("cy", 1, 600) == [tasks[2]._replace(start=100, end=199)]


def test_a_set_share_is_labelled_twice_and_disagreements_are_settled(project_with):
    project = project_with(queries=QUERIES, overlap=0.25)
    for word in range(10, 26):
        antecedent = {14: (11, 11), 12: (11, 11), 22: (2, 2)}.get(word)
        project.answer(said(word, antecedent=antecedent), "ann")
    assert project.take("ann", 1, 600) == [Task(0, 26, 26)]
    assert [task.start for task in project.take("bo", 5, 600)] == [10, 14, 18, 22, 27]
    for reply in (said(10), said(14, antecedent=(12, 12)), said(18, "not-mention"), said(22)):
        project.answer(reply, "bo")
    agreed = agreement(project.progress())
    # Chance agreement is (2 * 2 + 2 * 1) / 16, and 11 and 12 are one entity.
    assert (agreed.identical, agreed.kappa) == (2, pytest.approx((0.5 - 0.375) / 0.625))
    assert [task.start for task in agreed.unsettled] == [18, 22]
    assert project.progress().counted[said(18).task].reply == said(18)

    change(project, said(18, "not-mention"), "cy")
    progress = project.progress()
    assert progress.counted[said(18).task].reply.answer == "not-mention"
    assert (agreement(progress).kappa, len(agreement(progress).unsettled)) == (agreed.kappa, 1)
    assert (progress.spent.labels, len(progress.answers.labels)) == (20, 16)
    project.step("undo", "cy")
    assert agreement(project.progress()) == agreed


@pytest.mark.parametrize(
    ("replies", "wording"),
    [
        ([said(10), said(12, antecedent=(10, 10))], None),
        ([said(10, "not-mention"), said(12, antecedent=(10, 10))], "none in another"),
        ([said(12, antecedent=(11, 12))], "nearly the same"),
        (
            [said(10, span=(10, 11), asked=(10, 10)), said(12, span=(11, 12), asked=(12, 12))],
            "cross",
        ),
        ([said(11, antecedent=(2, 2)), said(12, span=(11, 12), asked=(12, 12))], None),
        ([marked(FIRST), marked(SECOND, ((101, 101), (5, 5)))], "none in another"),
        (
            [
                marked(FIRST, ((1, 1), None), ((5, 5), (1, 1))),
                marked(SECOND, ((101, 101), (1, 1)), ((105, 105), (5, 5))),
            ],
            "two entities here",
        ),
    ],
)
def test_contradictions(project_with, replies, wording):
    project = project_with(queries=QUERIES, passages=PASSAGES)
    for reply in replies:
        project.answer(reply)
    found = contradictions(project.progress())
    assert [wording in each.wording for each in found] == [True] * bool(wording)


def test_suggestions_respect_the_annotator_s_answers(project_with):
    project = project_with(queries=[*QUERIES, (0, 40, 41)])
    corrected = said(16, span=(15, 16), asked=(16, 16))
    for reply in (said(10, "not-mention"), said(14, antecedent=(12, 12)), corrected, said(20)):
        project.answer(reply)
    model = Model([(40, 45)], [(10, 10)], [(12, 12)], [(14, 14)], [(16, 16)], [(1, 1)])
    task, progress = Task(0, 40, 41), project.progress()
    assert suggestions(model, progress, task, task.span) == [(14, 14), (15, 16), (1, 1), (20, 20)]
    assert adjustments(model, progress, task) == [(40, 45)]


def test_proposals_link_only_to_earlier_text_that_was_read(project_with):
    project = project_with("passages", passages=PASSAGES)
    project.answer(marked(FIRST, ((1, 1), None), ((50, 50), (1, 1))))
    model = Model([(1, 1), (9, 9), (201, 201)], [(150, 150), (205, 205), (207, 207)], [(20, 20)])
    expected = (((50, 50), (201, 201)), ((205, 205), (207, 207)))
    assert proposals(model, project.progress(), THIRD) == expected
    assert proposals(model, project.progress(), THIRD._replace(kind="held-out")) == ()
