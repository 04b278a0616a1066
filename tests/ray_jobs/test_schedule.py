from types import SimpleNamespace

import pytest

from ray_jobs.cells.protocol import Step
from ray_jobs.cells.timeouts import GRACE_SECONDS
from ray_jobs.execution.progress import Progress
from ray_jobs.execution.schedule import MAX_DEATHS, Schedule
from ray_jobs.execution.timings import SAME_RECIPE, Timings, Work, likeness
from tests.ray_jobs.toys import StateStore, Toy, describe, steps


def scheduled(*descriptions, histories=None):
    ledger = StateStore(histories)
    return Schedule([Toy(d) for d in descriptions], ledger, Progress(descriptions)), ledger


def test_a_retry_goes_first_with_the_stored_and_the_new_steps():
    first, second = describe("first"), describe("second")
    schedule, ledger = scheduled(first, second, histories={first.identity: steps(1)})
    assert schedule.take()[1] == steps(1)
    schedule.stepped(first.identity, steps(2)[1], {})
    schedule.lost(first.identity, "killed")
    cell, history, _ = schedule.take()
    assert (cell.description, history) == (first, steps(2))
    assert ledger.latest["first"].status == "RUNNING"


def test_going_on_from_another_device_s_work_is_announced_once(caplog):
    parent, child = describe("parent"), describe("child", parent=describe("parent").identity)
    on = {name: steps(1)[0].model_copy(update={"device": name}) for name in ("cpu", "T4", "L4")}
    schedule, _ = scheduled(parent, child, histories={parent.identity: (on["cpu"],)})
    schedule.take()
    for name in ("cpu", "T4", "T4", "cpu", "T4"):
        schedule.stepped(parent.identity, on[name], {})
    schedule.ended(parent.identity)
    schedule.take()
    schedule.stepped(child.identity, on["L4"], {})
    assert [record.args for record in caplog.records] == [
        ("parent", "cpu", "T4"),
        ("parent", "T4", "cpu"),
        ("child", "T4", "L4"),
    ]


def test_only_deaths_without_progress_fail_a_cell():
    cell = describe("cell")
    schedule, ledger = scheduled(cell)
    for step in steps(2 * MAX_DEATHS):
        schedule.take()
        schedule.stepped(cell.identity, step, {})
        schedule.lost(cell.identity, "preempted")
    for _ in range(MAX_DEATHS - 1):
        assert not schedule.is_settled
        schedule.take()
        schedule.lost(cell.identity, "out of memory")
    assert schedule.is_settled
    assert ledger.latest["cell"].status == "FAILED"
    assert "out of memory" in ledger.latest["cell"].traceback


def test_children_wait_for_their_parent_and_get_its_steps():
    parent, earlier = describe("parent"), describe("finished earlier")
    child = describe("child", parent=parent.identity)
    late = describe("late child", parent=earlier.identity)
    schedule, _ = scheduled(child, parent, late, histories={earlier.identity: steps(3)})
    assert schedule.take()[0].description == parent
    assert schedule.take()[1:] == ((), steps(3))
    assert schedule.take() is None
    schedule.stepped(parent.identity, steps(1)[0], {})
    schedule.ended(parent.identity)
    assert schedule.take() == (Toy(child), (), steps(1))


def test_a_failed_parent_fails_its_children():
    parent = describe("parent")
    schedule, ledger = scheduled(parent, describe("child", parent=parent.identity))
    schedule.take()
    schedule.ended(parent.identity, "ValueError: no")
    assert schedule.is_settled
    assert ledger.latest["child"].traceback == "its parent, parent, failed"


def test_an_interruption_marks_started_cells_and_no_others():
    cells = [describe(name) for name in ("done", "running", "queued")]
    schedule, ledger = scheduled(*cells)
    for _ in cells:
        schedule.take()
    schedule.started(cells[0].identity)
    schedule.started(cells[1].identity)
    schedule.ended(cells[0].identity)
    schedule.interrupt()
    statuses = {name: state.status for name, state in ledger.latest.items()}
    assert statuses == {"done": "FINISHED", "running": "KILLED"}


def test_time_left_comes_from_the_most_similar_steps():
    def trial(strategy):
        return describe(strategy, params={"domain": "d", "strategy": strategy}, expected_steps=10)

    slow, unseen, other = trial("slow"), trial("unseen"), describe("other", kind="ceiling")
    timings = Timings()
    timings.add(likeness("toy", slow.params), 60, 2)
    timings.add(likeness("toy", trial("quick").params), 12, 2)
    progress = Progress(
        [slow, unseen, other], done=4, steps_done={slow.identity: 2}, timings=timings
    )
    progress.started(slow.identity)
    progress.started(unseen.identity)
    assert progress.seconds_left() == (max(8 * 30, 10 * 18), 1)
    assert progress.line() == "4/7 cells done, 2 running, about 4 min left, plus 1 not yet timed"


def test_one_online_system_is_not_timed_by_another():
    timings, icoref = Timings(), {"domain": "d", "system": "icoref", "rollback": "0"}
    timings.add(likeness("online", icoref), 6, 1)
    others = [{"domain": "other"}, {"rollback": "5"}, {"system": "naive-c2f"}]
    rates = [timings.rate(likeness("online", icoref | other), SAME_RECIPE) for other in others]
    assert rates == [6, None, None]


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr("ray_jobs.execution.progress.time", clock)
    return clock


def test_time_left_follows_the_work_left_with_its_encoding_and_the_actors(clock):
    first, second, *rest = cells = [describe(str(n), kind=f"kind {n}") for n in range(6)]
    work = {cell.identity: Work((10.0,), encoding=5) for cell in rest}
    work |= {first.identity: Work((1.0, 3.0), encoding=1), second.identity: Work((1.0,))}
    progress = Progress(cells, work=work)
    progress.started(first.identity)
    progress.started(second.identity)
    progress.note(first.identity, "encoding documents, 0/9")
    assert progress.line().endswith("2 running, encoding documents, 0/9")
    clock.now = 7
    progress.note(first.identity, "")
    progress.stepped(first.identity, steps(1)[0])
    assert progress.seconds_left() == ((2 * (3 + 1 + 40) + 7 * 20) / 2, 0)
    progress.stepped(second.identity, steps(1)[0])
    progress.ended(second.identity, failed=False)
    # The actor that is between two cells still counts, until it is clear that it has gone.
    assert progress.seconds_left() == ((2 * 43 + 7 * 20) / 2, 0)
    clock.now = 50
    assert progress.seconds_left() == (2 * 43 + 7 * 20, 0)


def test_a_cell_far_overdue_is_named_once_and_the_estimate_is_withdrawn(clock, caplog):
    stuck, encoding = (describe(name, expected_steps=2) for name in ("stuck", "encoding"))
    progress = Progress([stuck, encoding])
    for cell in (stuck, encoding):
        progress.started(cell.identity)
    progress.note(encoding.identity, "encoding documents")
    progress.stepped(stuck.identity, steps(1)[0])
    clock.now = 59
    assert progress.line().endswith("about 4 s left")
    clock.now = 300
    progress.show()
    progress.show()
    assert progress.line().endswith("2 running, 1 overdue (no result from stuck for 5 min)")
    assert caplog.text.count("stuck is overdue") == caplog.text.count("`cycle_timeout`") == 1
    progress.stepped(stuck.identity, steps(2)[1])
    assert "overdue" not in progress.line()


def test_a_slow_recipe_is_not_overdue_by_a_quick_one_or_by_its_own_cycle_0(clock):
    cells = [describe(name, params={"fine_tuning": name}) for name in ("head", "encoder")]
    progress = Progress(cells)
    for cell, cycle in zip(cells, (1, 0), strict=True):
        progress.started(cell.identity)
        progress.stepped(cell.identity, Step(position=0, metrics={"cycle": cycle, "seconds": 1}))
    clock.now = 300
    assert progress.line().endswith("1 overdue (no result from head for 5 min)")


@pytest.mark.parametrize(
    ("silence", "cause", "status"),
    [
        (9, "it exited", "RUNNING"),
        (10 + GRACE_SECONDS, "it exited", "FAILED"),
        (65, "The actor died because its node has died. Node Id: 97127b", "RUNNING"),
    ],
)
def test_an_actor_ended_by_the_timeout_is_not_given_the_cell_again(clock, silence, cause, status):
    cell = describe("cell", cycle_timeout=10)
    schedule, ledger = scheduled(cell)
    schedule.take()
    schedule.started(cell.identity)
    clock.now = silence
    schedule.lost(cell.identity, cause)
    assert ledger.latest["cell"].status == status
    assert ("cycle_timeout" in ledger.latest["cell"].traceback) == (status == "FAILED")
