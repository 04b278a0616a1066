import pytest

from coref.annotation.project import Project
from coref.annotation.storage.events import ProjectError
from coref.annotation.tasks import SpanReply


def answer(project, word):
    project.answer(SpanReply(document=0, span=(word, word), answer="first-mention"))


def answered(project):
    return [task.start for task in project.progress().counted]


@pytest.fixture
def journal(project_with):
    """The journal of a project with answers about the words 1 and 2."""
    project = project_with(queries=[(0, word, word) for word in range(9)])
    answer(project, 1)
    answer(project, 2)
    return project.folder / "journal.jsonl"


@pytest.mark.parametrize("ending", [b"", b"\r", b"\r\n", b"\n\n", b"\n "])
def test_a_whole_last_line_counts_however_it_ends(journal, caplog, ending):
    journal.write_bytes(journal.read_bytes().rstrip() + ending)
    writer, reader = Project(journal.parent), Project(journal.parent)
    assert answered(reader) == [1, 2]
    answer(writer, 3)
    assert answered(writer) == answered(reader) == answered(Project(journal.parent)) == [1, 2, 3]
    assert not caplog.text


def test_a_torn_last_line_is_set_aside_with_one_warning(journal, caplog):
    journal.write_bytes(journal.read_bytes()[:-9])
    torn, project = journal.read_bytes().splitlines()[-1], Project(journal.parent)
    assert answered(project) == [1]
    answer(project, 3)
    answer(project, 4)
    assert answered(Project(journal.parent)) == [1, 3, 4]
    assert journal.with_suffix(".torn").read_bytes() == torn + b"\n"
    assert caplog.text.count("cut short") == 1


@pytest.mark.parametrize(("deleted", "line"), [(slice(1), 1), (slice(1, 3), 2)])
def test_a_deleted_line_is_a_clear_error(journal, deleted, line):
    Project(journal.parent).step("undo")
    lines = journal.read_bytes().splitlines(keepends=True)
    del lines[deleted]
    journal.write_bytes(b"".join(lines))
    with pytest.raises(ProjectError, match=f"lacks a line that its line {line} depends on"):
        Project(journal.parent).progress()


@pytest.mark.parametrize("others", [[], [4], [4, 5]])
def test_a_journal_that_is_restored_while_open_is_left_as_it_is(journal, others):
    """The restored file is shorter than the one that was read, as long, or longer."""
    older, running = journal.read_bytes(), Project(journal.parent)
    answer(running, 3)
    assert answered(running) == [1, 2, 3]
    journal.write_bytes(older)
    for word in others:
        answer(Project(journal.parent), word)
    with pytest.raises(ProjectError, match="replaced or edited"):
        answer(running, 6)
    restarted = Project(journal.parent)
    answer(restarted, 6)
    assert answered(restarted) == [1, 2, *others, 6]
