"""Opening a sweep: what it mends, what it sets aside, and whom it waits for."""

import errno
import math
import shutil
import threading
import time
from pathlib import Path

import psutil
import pytest

from ray_jobs.errors import TrackingError
from ray_jobs.tracking import layout, lease, recorder
from ray_jobs.tracking import store as stores
from ray_jobs.tracking.layout import holder
from ray_jobs.tracking.outbox import Spool
from ray_jobs.tracking.reader import read_steps, read_sweep
from ray_jobs.tracking.recorder import describe_changes, recording
from ray_jobs.tracking.writer import Writer
from tests.ray_jobs.toys import describe, state, steps

A, B = describe("a"), describe("b")


def record(*states, planned=()):
    with recording("sweep", [*(each.description for each in states), *planned]) as sweep:
        for each in states:
            sweep.write(each)
        sweep.flush()
        return sweep.sweep


def refuse(*arguments, **options):
    raise ConnectionError("refused")


def test_results_that_were_never_delivered_arrive_with_the_next_launch(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Writer, "deliver", refuse)
        patch.setattr(recorder, "OUTAGE_PATIENCE_SECONDS", 0)
        patch.setattr(recorder, "_EXIT_PATIENCE_SECONDS", 0)
        with pytest.raises(TrackingError, match="run the same command to deliver"):
            record(state(A), state(B, 2, "RUNNING"))
    assert read_sweep("sweep").progress == (0, 2)
    (lease.sweep_folder("sweep") / "damaged.jsonl").write_text('{"descrip')
    with recording("sweep", [A, B]) as sweep:
        assert {run.name: run.status for run in sweep.sweep.runs} == {
            "a": "FINISHED",
            "b": "KILLED",
        }
        assert sweep.history(B.identity) == steps(2)
    assert not list(lease.sweep_folder("sweep").glob("*.json*"))


def test_a_full_disk_does_not_stop_delivery(store, monkeypatch):
    write_text = Path.write_text

    def write_half(path, text, **options):
        write_text(path, text[: len(text) // 2], **options)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", write_half)
    assert record(state(A)).is_finished(A.identity)
    assert {path.name for path in lease.sweep_folder("sweep").iterdir()} <= {"lock", "home"}


def test_runs_left_running_are_marked_killed(store):
    record(state(A, 1, "RUNNING"))
    record(planned=[B])
    assert [run.status for run in read_sweep("sweep").runs] == ["KILLED"]


def test_a_run_left_running_shows_as_running_once_it_is_resumed(store):
    record(state(A, 1, "RUNNING"))
    assert [run.status for run in record(state(A, 2, "RUNNING")).runs] == ["RUNNING"]


def test_a_lost_checkpoint_means_computing_again_without_repeating_a_step(store, tmp_path):
    (run,) = record(state(A, 2, "RUNNING")).runs
    shutil.rmtree(tmp_path / "home" / "artifacts")
    later = tuple(step.model_copy(update={"time": 99}) for step in steps(3))
    with recording("sweep", [A]) as sweep:
        assert sweep.history(A.identity) == ()
        sweep.write(state(A).model_copy(update={"steps": later}))
        sweep.flush()
    assert sorted(m.step for m in store.get_metric_history(run.run_id, "f1")) == [0, 10, 20]


def test_changed_conditions_set_old_cells_aside_until_they_hold_again(store):
    unrelated = describe("unrelated", conditions={"other data": "x"})
    sweep = record(state(A), state(B), state(unrelated))
    changed = describe("a", conditions={"the model": "second"})
    assert changed.identity != A.identity
    assert describe_changes(sweep, [A, describe("new")]) == ""
    assert "the model. 2 earlier cells" in describe_changes(sweep, [changed])
    sweep = record(state(changed))
    assert {run.identity for run in sweep.runs} == {changed.identity, unrelated.identity}
    assert sweep.progress == (2, 2)
    sweep = record(planned=[A, describe("new")])
    assert {run.identity for run in sweep.runs} == {A.identity, B.identity, unrelated.identity}
    assert sweep.progress == (3, 4)


def test_a_launch_on_another_machine_is_waited_for_until_its_lease_stops_changing(
    store, monkeypatch
):
    experiment = record(planned=[A]).experiment_id
    monkeypatch.setattr(lease, "_POLL_SECONDS", 0.02)
    store.set_experiment_tag(experiment, layout.DRIVER, "elsewhere 0123 0")
    assert not lease.is_live("sweep", read_sweep("sweep").driver)
    monkeypatch.setattr(lease, "EXPIRY_SECONDS", math.inf)
    assert lease.is_live("sweep", read_sweep("sweep").driver)
    second = threading.Thread(target=record, args=[state(A)])
    second.start()
    second.join(1)
    assert read_sweep("sweep").progress == (0, 1)
    monkeypatch.setattr(lease, "EXPIRY_SECONDS", 0.1)
    second.join()
    assert read_sweep("sweep").progress == (1, 1)
    assert read_sweep("sweep").driver == ""


def test_a_deleted_experiment_is_explained(store):
    store.delete_experiment(record(planned=[A]).experiment_id)
    with pytest.raises(TrackingError, match="was deleted"):
        record(planned=[A])


def test_an_unknown_sweep_gets_a_suggestion(store):
    record(planned=[A])
    with pytest.raises(TrackingError, match="did you mean 'sweep'"):
        read_sweep("sweeep")


def test_a_damaged_store_is_a_clear_error(tmp_path, monkeypatch):
    (tmp_path / "mlflow.db").write_text("not a database, whatever its name says" * 10)
    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path))
    monkeypatch.setattr(stores, "_ATTEMPTS", 1)
    with pytest.raises(TrackingError, match="not a database"):
        read_sweep("sweep")


def test_a_password_is_never_shown(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "postgresql://me:p@ss@127.0.0.1/db")
    assert stores.shown_uri() == "postgresql://me:***@127.0.0.1/db"


def test_a_launch_waits_out_an_outage_at_its_very_end(monkeypatch):
    monkeypatch.setattr(stores, "_ATTEMPTS", 1)
    attempts = iter([refuse, refuse, lambda: "attached"])
    assert recorder.retry_through_outage(lambda: next(attempts)()) == "attached"
    monkeypatch.setattr(recorder, "OUTAGE_PATIENCE_SECONDS", 0)
    with pytest.raises(TrackingError, match="refused"):
        recorder.retry_through_outage(refuse)


def test_a_spool_gives_back_its_last_whole_state_that_was_not_delivered(tmp_path):
    spool, path = Spool(tmp_path), tmp_path / f"{A.identity}.jsonl"
    for count in (1, 2):
        spool.write(state(A, count, "RUNNING"))
    spool.mark_delivered(state(A, 2, "RUNNING"))
    for count in (3, 5):
        spool.write(state(A, count, "RUNNING"))
    assert Spool(tmp_path).undelivered() == [state(A, 5, "RUNNING")]
    path.write_bytes(path.read_bytes()[:-9])
    assert Spool(tmp_path).undelivered() == [state(A, 3, "RUNNING")]
    path.unlink()
    with pytest.raises(FileNotFoundError):
        spool.write(state(A, 6, "RUNNING"))
    spool.write(state(A, 7, "RUNNING"))
    assert Spool(tmp_path).undelivered() == [state(A, 7, "RUNNING")]
    spool.mark_delivered(state(A, 7, "RUNNING"))
    spool.write(state(B))
    assert Spool(tmp_path).undelivered() == [state(B)]


def test_a_step_costs_as_many_bytes_late_as_early(store):
    def written():
        return psutil.Process().io_counters().write_chars

    heavy = [each.model_copy(update={"checkpoint": {"labels": "x" * 50_000}}) for each in steps(41)]
    marks = []
    with recording("sweep", [A]) as sweep:
        for count in range(1, len(heavy) + 1):
            sweep.write(state(A, 0, "RUNNING").model_copy(update={"steps": tuple(heavy[:count])}))
            assert sweep._outbox.drain(600)
            marks.append(written())
    assert marks[39] - marks[29] < 1.2 * (marks[19] - marks[9])
    with recording("sweep", [A]) as sweep:
        assert sweep.history(A.identity) == tuple(heavy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda store, id_: store.rename_experiment(id_, "new name"), "--name 'new name'"),
        (lambda store, id_: store.delete_experiment(id_), "was deleted while the sweep ran"),
    ],
)
def test_a_change_to_the_experiment_is_no_outage(store, change, message):
    with pytest.raises(TrackingError, match=message), recording("sweep", [A]) as sweep:
        change(store, sweep.sweep.experiment_id)
        sweep.write(state(A))
        sweep.flush()
    if "--name" in message:
        assert read_sweep("new name").progress == (1, 1)
    else:
        with pytest.raises(TrackingError, match=message):
            sweep.check()
        store.restore_experiment(sweep.sweep.experiment_id)
        assert record(planned=[A]).progress == (1, 1)


def test_runs_deleted_during_a_launch_are_made_again(store):
    with recording("sweep", [A, B]) as sweep:
        sweep.write(state(A, 2, "RUNNING"))
        sweep.flush()
        for run in store.search_runs([sweep.sweep.experiment_id]):
            store.delete_run(run.info.run_id)
        sweep.write(state(A))
        sweep.flush()
        sweep.finish(failed=False)
    after = read_sweep("sweep")
    assert (after.progress, after.summary.status) == ((1, 2), "FINISHED")
    assert read_steps(store, after.runs[0]) == steps(3)


def test_a_refusal_is_not_waited_out(store, monkeypatch):
    monkeypatch.setattr(stores, "_ATTEMPTS", 1)
    with pytest.raises(TrackingError, match=r"refused a request: .*not found"):
        recorder.retry_through_outage(lambda: store.get_run(32 * "0"))


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("store_moves", [True, False])
def test_a_home_in_a_new_place(store, tmp_path, monkeypatch, carry, store_moves):
    """It was killed with a finished cell in MLflow, and an unfinished one in its spool."""
    old, new = tmp_path / "home", tmp_path / "new 100% home"
    if not store_moves:
        shutil.move(old / "mlflow.db", tmp_path)
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
        monkeypatch.setattr(lease, "_POLL_SECONDS", 0)
    experiment = record(state(A), planned=[B]).experiment_id
    stores.open_store().set_experiment_tag(
        experiment, layout.DRIVER, f"{holder(old)} {time.time()}"
    )
    Spool(lease.sweep_folder("sweep")).write(state(B, 2, "RUNNING"))
    carry(old, new)
    before = set(old.rglob("*"))
    monkeypatch.setenv("COREFSWEEP_HOME", str(new))
    monkeypatch.setattr(lease, "EXPIRY_SECONDS", math.inf)

    # A copy that shares the store cannot know that the original's launch has ended.
    may_run_on = old.exists() and not store_moves
    assert lease.is_live("sweep", read_sweep("sweep").driver) == may_run_on
    if not may_run_on:
        runs = record(planned=[A, B]).runs
        assert [read_steps(stores.open_store(), run) for run in runs] == [steps(3), steps(2)]
        assert (set(old.rglob("*")), old.exists()) == (before, bool(before))
