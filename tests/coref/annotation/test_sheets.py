import pytest

from coref.annotation.exchange.sheets import _sheet, read_sheets
from coref.annotation.tasks import Task
from sweeps.cli.flags.written import write_to


@pytest.mark.parametrize("to", ["brat", "webanno"])
def test_an_untouched_held_out_sheet_is_never_taken_as_done(project_with, tmp_path, to):
    untouched, marked = (Task(document, 0, 19, "held-out") for document in (0, 1))
    project = project_with("passages", held_out=[untouched, marked])
    sheets = [
        _sheet(project.raw(task.document), task, task.span, clusters)
        for task, clusters in ((untouched, []), (marked, [((2, 2), (5, 5))]))
    ]
    write_to(sheets, to, tmp_path / "sheets")
    delivery = read_sheets(project, tmp_path / "sheets", "ann", all_done=True)
    assert ([each.reply.task for each in delivery.given], delivery.unanswered) == ([marked], 1)


def test_a_held_out_sheet_with_no_mention_counts_once_it_is_marked_done(project_with, tmp_path):
    task = Task(0, 0, 19, "held-out")
    project = project_with("passages", held_out=[task])
    write_to([_sheet(project.raw(0), task, task.span, [])], "brat", tmp_path / "sheets")
    (path,) = (tmp_path / "sheets").glob("*.ann")
    start = path.with_suffix(".txt").read_text().index("DONE")
    path.write_text(f"T1\tMention {start} {start + 4}\tDONE\n")
    (given,) = read_sheets(project, path, "ann").given
    assert (given.reply.answer, given.reply.links) == ("confirmed", ())
