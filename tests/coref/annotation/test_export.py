from itertools import permutations

import pytest

from coref.annotation.exchange.exporting import confirmed_passages, links_left_out
from coref.annotation.tasks import PassageReply, Task
from sweeps.cli.app import main

LINKS = {
    Task(0, 0, 99, "passage"): [((1, 1), None)],
    Task(0, 100, 199, "passage"): [((105, 106), (1, 1)), ((110, 110), None)],
    Task(0, 200, 299, "passage"): [((201, 201), (110, 110)), ((250, 250), (105, 106))],
}
FIRST, _, THIRD = LINKS


def confirm(project, task, links):
    project.answer(PassageReply(task=task, answer="confirmed", links=links))


@pytest.mark.parametrize("order", [*permutations(LINKS)])
def test_adjacent_passages_keep_their_links_in_any_order_of_labelling(project_with, order):
    project = project_with("passages", passages=order)
    for task in order:
        confirm(project, task, LINKS[task])
    (document,) = confirmed_passages(project.folder)
    assert document.clusters == (((1, 1), (105, 106), (250, 250)), ((110, 110), (201, 201)))
    assert (document.id, links_left_out(project.progress())) == ("a", 0)


def test_links_that_no_document_can_hold_are_counted(project_with, capsys):
    held_out = Task(1, 100, 199, "held-out")
    project = project_with("passages", passages=[*LINKS], held_out=[held_out])
    confirm(project, FIRST, LINKS[FIRST])
    confirm(
        project, THIRD, [((201, 201), (1, 1)), ((205, 205), (150, 150)), ((209, 209), (205, 205))]
    )
    confirm(project, held_out, [((101, 101), (7, 7)), ((103, 103), (101, 101))])
    counts = [links_left_out(project.progress(), part) for part in ("training", "held-out", "all")]
    assert counts == [2, 1, 3]
    assert main(["project", "export", str(project.folder)]) == 0
    assert "outside their run of confirmed passages: 3" in capsys.readouterr().err
