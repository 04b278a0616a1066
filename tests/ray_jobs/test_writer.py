"""The writer against real MLflow on SQLite."""

import itertools

import pytest

from ray_jobs.tracking import layout, reader
from ray_jobs.tracking.reader import read_steps, read_sweep
from ray_jobs.tracking.writer import Writer
from tests.ray_jobs.toys import describe, state, steps


class Cut(Exception):
    pass


class LosesAnAnswer:
    """Makes every call, but raises after the nth, as a kill or a timeout would."""

    def __init__(self, client, n):
        self._client, self._left = client, n

    def __getattr__(self, name):
        def call(*arguments, **options):
            result = getattr(self._client, name)(*arguments, **options)
            self._left -= 1
            if self._left == 0:
                raise Cut
            return result

        return call


@pytest.fixture
def experiment(store, tmp_path):
    tags = {layout.FORMAT: layout.FORMAT_VERSION}
    return store.create_experiment("sweep", (tmp_path / "artifacts").as_uri(), tags)


def history(client, run):
    return sorted((m.step, m.value) for m in client.get_metric_history(run.run_id, "f1"))


@pytest.mark.parametrize("restarted", [False, True])
def test_a_delivery_cut_after_any_request_can_be_repeated(store, experiment, restarted):
    for n in itertools.count(1):
        cell = describe(f"cut after {n}")
        states = [state(cell, 2, "RUNNING"), state(cell, 3)]
        writer = Writer(LosesAnAnswer(store, n), experiment, {})
        try:
            for each in states:
                writer.deliver(each)
            break
        except Cut:
            if restarted:
                writer = Writer(store, experiment, read_sweep("sweep").every_run)
            for each in states:
                writer.deliver(each)
    runs = read_sweep("sweep").runs
    assert len(runs) == len(store.search_runs([experiment])) == n > 5
    for run in runs:
        assert run.is_finished
        assert run.params == {"kind": "toy", "name": run.name}
        assert history(store, run) == [(0, 0), (10, 1 / 7), (20, 2 / 7)]
        assert read_steps(store, run) == steps(3)


def test_a_failed_run_is_taken_up_again_and_loses_its_error(store, experiment):
    cell = describe("cell")
    Writer(store, experiment, {}).deliver(state(cell, 1, "FAILED", traceback="ValueError: no"))
    (failed,) = read_sweep("sweep").runs
    assert (failed.status, failed.tags[layout.ERROR]) == ("FAILED", "ValueError: no")
    writer = Writer(store, experiment, {cell.identity: failed})
    writer.deliver(state(cell, 1, "RUNNING"))
    (again,) = read_sweep("sweep").runs
    assert (again.run_id, again.status) == (failed.run_id, "RUNNING")
    assert layout.ERROR not in again.tags


def test_a_curve_longer_than_a_tag_and_a_batch_comes_back_exactly(store, experiment):
    Writer(store, experiment, {}).deliver(state(describe("long"), 450))
    (run,) = read_sweep("sweep").runs
    assert run.curve == [step.metrics for step in steps(450)]
    assert len(history(store, run)) == 450


@pytest.mark.parametrize("length", [0, 4999, 5000, 5001, 10000])
def test_a_shorter_text_hides_the_tags_of_a_longer_one(length):
    tags = layout.split_into_tags("t", "x" * 20000) | layout.split_into_tags("t", "y" * length)
    assert layout.join_tags("t", tags) == "y" * length


def test_the_database_and_every_page_of_mlflow_s_search_give_the_same_runs(
    store, experiment, monkeypatch
):
    monkeypatch.setattr(reader, "PAGE_SIZE", 2)
    writer = Writer(store, experiment, {})
    for name in "abcdef":
        writer.deliver(state(describe(name), 1))
    store.create_run(experiment, run_name="a run of the user's own")
    store.delete_run(read_sweep("sweep").runs[0].run_id)
    direct = read_sweep("sweep").runs
    assert [run.name for run in direct] == list("bcdef")
    monkeypatch.setattr(reader, "is_database", lambda: False)
    assert read_sweep("sweep").runs == direct


def test_a_long_run_s_steps_are_read_at_any_length_and_end_in_one_file(store, experiment, tmp_path):
    cell, writer = describe("long"), Writer(store, experiment, {})
    for count in (1, 9, 10, 11, 12, 20, 21, 45):
        if count == 12:
            writer = Writer(store, experiment, read_sweep("sweep").every_run)
        writer.deliver(state(cell, count, "RUNNING"))
        (run,) = read_sweep("sweep").runs
        assert (read_steps(store, run), len(run.curve)) == (steps(count), count)
    writer.deliver(state(cell, 45))
    (file,) = tmp_path.rglob(layout.STEPS_FILE)
    assert len(file.read_text().splitlines()) == 45


def test_a_curve_that_was_cut_short_goes_on_from_its_last_whole_step():
    cut = layout.split_into_tags(layout.CURVE, layout.encode_curve(steps(3))[:-5])
    text = layout.join_tags(layout.CURVE, layout.extend_curve(cut, steps(4)[2:]))
    assert text == layout.encode_curve(steps(4))
