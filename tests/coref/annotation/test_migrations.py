"""Journals with marks in reading order. Those that were really released are in tests/released."""

import json

import pytest

from coref.annotation.backlog import Backlog
from coref.annotation.project import Project
from coref.annotation.storage.events import ProjectError
from coref.annotation.tasks import PassageReply, Task

BATCH = {"event": "batch", "size": 99, "budget": 99}
UNDO, REDO = {"event": "undo"}, {"event": "redo"}
END = {"event": "replies", "replies": [{"document": 0, "answer": "end"}]}


def marks(*words, annotator=""):
    replies = [{"document": 0, "span": [n, n], "answer": "first-mention"} for n in words]
    return {"event": "replies", "annotator": annotator, "replies": replies}


def passage(start, *words, document=0):
    links = [[[n, n], None] for n in words]
    reply = {"task": [document, start, start + 99, "passage"], "answer": "confirmed"}
    return {"event": "replies", "replies": [reply | {"links": links}]}


@pytest.fixture
def opened(project_with):
    """Opens a project of format 2 with these events after its first batch."""

    def opened(*events, tail=""):
        project = project_with("whole-doc")
        manifest = project.manifest.model_copy(update={"format_version": 2})
        omitted = {"held_out", "overlap", "entities", "id"}
        (project.folder / "project.json").write_text(manifest.model_dump_json(exclude=omitted))
        lines = "".join(json.dumps(event) + "\n" for event in (BATCH, *events))
        (project.folder / "journal.jsonl").write_text(lines + tail)
        return Project(project.folder)

    return opened


def confirmed(project):
    replies = project.progress().confirmed
    return sorted((*reply.task[:3], [span[0] for span, _ in reply.links]) for reply in replies)


CLAIM = {"event": "claim", "annotator": "bo", "tasks": [[0, 0, 99, "passage"]], "until": 1}


@pytest.mark.parametrize(
    ("events", "passages"),
    [
        ([marks(5, 120)], [(0, 0, 99, [5]), (0, 100, 120, [120])]),
        ([marks(5), END], [(0, 0, 99, [5]), (0, 100, 199, []), (0, 200, 299, [])]),
        ([marks(5), END, UNDO], [(0, 0, 5, [5])]),
        ([marks(5, 9), UNDO, UNDO, REDO], [(0, 0, 5, [5])]),
        ([marks(5), marks(9, annotator="bo")], [(0, 0, 5, [5]), (0, 6, 9, [9])]),
        ([marks(5, 120), passage(0, 7)], [(0, 0, 99, [7]), (0, 100, 120, [120])]),
        ([marks(5), passage(0, 7), UNDO], [(0, 0, 5, [5])]),
        (
            [marks(5), passage(0, 7, document=1), UNDO, UNDO, REDO, REDO],
            [(0, 0, 5, [5]), (1, 0, 99, [7])],
        ),
        ([CLAIM, marks(120)], [(0, 100, 120, [120])]),
    ],
)
def test_the_marks_that_counted_become_confirmed_passages(opened, events, passages):
    project = opened(*events)
    assert confirmed(project) == confirmed(Project(project.folder)) == passages
    assert len(project.progress().events) == len(events) + 1


def test_a_batch_that_an_undone_mark_led_to_is_no_cycle(opened):
    progress = opened(marks(5, 9), BATCH, UNDO, marks(12)).progress()
    assert (len(progress.cycles), len(progress.answers.labels)) == (1, 2)


def test_a_converted_passage_can_be_undone_and_given_again(opened):
    project = opened(marks(5))
    assert next(project.progress().unlabelled_passages(0)) == Task(0, 6, 99, "passage")
    project.step("undo")
    task = next(Backlog(project.progress()).open_tasks())
    project.answer(PassageReply(task=task, answer="confirmed", links=[((4, 4), None)]))
    assert confirmed(project) == [(0, 0, 5, [4])]


def test_a_probe_s_partly_read_passage_ends_where_its_reading_did(opened):
    (reply,) = passage(0, 7)["replies"]
    project = opened({"event": "probe", "replies": [reply | {"last": [7, 7]}]})
    assert confirmed(project) == [(0, 0, 7, [7])]


def test_a_journal_without_marks_is_left_alone_and_omitted_shares_stay_zero(opened):
    project = opened(passage(0, 7), UNDO, REDO)
    assert not list(project.folder.glob("journal-*"))
    stored = json.loads((project.folder / "project.json").read_text())
    assert (stored["format_version"], stored["held_out"], stored["overlap"]) == (3, 0, 0)


def test_a_torn_last_line_does_not_stop_the_conversion_and_a_damaged_one_does(opened):
    assert confirmed(opened(marks(5), tail='{"event": "repl')) == [(0, 0, 5, [5])]
    with pytest.raises(ProjectError, match="damaged"):
        opened(marks(5), tail="nonsense\n")
