"""The curves that MLflow's charts average, on a real store, against sums done by hand."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coref.settings import TrialSettings
from ray_jobs.cells.protocol import CellState, Description, Step
from ray_jobs.tracking.layout import DESCRIPTION
from ray_jobs.tracking.reader import read_sweep
from ray_jobs.tracking.recorder import recording
from sweeps.summary.charts import log_charts, minute_steps, span_steps
from sweeps.summary.descriptions import describe
from tests.ray_jobs.toys import store  # noqa: F401

PLAN = "d badge k=10 m=1"
HEAD = {"method": "head"}


def trial(seed, *points, k=10, data="first", domain="d"):
    """Each point is (spans, minutes, F1)."""
    settings = TrialSettings(strategy="badge", k=k, m=1, spans=20, seed=seed, fine_tuning=HEAD)
    name = f"d badge k={k} m=1"
    description = Description(
        kind="trial",
        name=f"{name} seed={seed}",
        params={"domain": domain, "strategy": "badge", "k": str(k), "m": "1", "seed": str(seed)},
        conditions={"the data": data},
        tags={"settings": settings.model_dump_json(), "model": "default", "plan": name},
    )
    scores = ("f1", "muc_f1", "f1_without_singletons")
    steps = tuple(
        Step(position=n, metrics={"spans": n, "hours": minutes / 60} | dict.fromkeys(scores, f1))
        for n, minutes, f1 in points
    )
    return CellState(description=description, status="FINISHED", steps=steps)


def launch(*states):
    with recording("sweep", [state.description for state in states]) as recorder:
        for state in states:
            recorder.write(state)
        recorder.flush()
        log_charts(recorder.sweep)
    return read_sweep("sweep")


def grouped(client, sweep, metric):
    """As MLflow's UI averages the runs of a group: over those that have the step."""
    values = defaultdict(list)
    for run in client.search_runs([sweep.experiment_id], f"tags.plan = '{PLAN}'"):
        for point in client.get_metric_history(run.info.run_id, metric):
            values[point.step].append(point.value)
    (count,) = {len(own) for own in values.values()}
    return count, {step: np.mean(own) for step, own in values.items()}


def test_grouping_by_plan_gives_true_means_as_seeds_come_and_go(store):  # noqa: F811
    short = trial(0, (0, 0, 0.4), (4, 3, 0.5), (8, 6, 0.6))
    longer = trial(1, (0, 0, 0.2), (10, 5, 0.4), (20, 10, 0.8))
    other_k = trial(0, (0, 0, 0.4), (20, 9, 0.9), k=20)
    launch(short, other_k)
    sweep = launch(longer)
    seeds, by_spans = grouped(store, sweep, "f1_by_spans")
    assert (seeds, max(by_spans)) == (2, 20)
    assert [by_spans[n] for n in (0, 4, 10, 20)] == pytest.approx([0.3, 0.39, 0.5, 0.7])
    seeds, by_minutes = grouped(store, sweep, "f1_by_minutes")
    assert (seeds, max(by_minutes)) == (2, 10)
    assert [by_minutes[n] for n in (3, 6, 10)] == pytest.approx([0.41, 0.54, 0.7])
    assert grouped(store, sweep, "mean_f1_by_spans") == (1, pytest.approx(by_spans))
    assert grouped(store, sweep, "mean_f1_by_minutes") == (1, pytest.approx(by_minutes))
    assert {run.name: run.params["seeds"] for run in sweep.means} == {
        f"{PLAN} mean": "2",
        "d badge k=20 m=1 mean": "1",
    }
    wanted = "params.kind = 'mean' and params.k = '20' and params.strategy = 'badge'"
    (found,) = store.search_runs([sweep.experiment_id], f"{wanted} and params.fine_tuning = 'head'")
    assert found.info.run_name == "d badge k=20 m=1 mean"
    assert launch(longer).means == sweep.means

    sweep = launch(trial(0, (0, 0, 0.1), (20, 10, 0.3), data="second"))
    seeds, changed = grouped(store, sweep, "f1_by_spans")
    assert (seeds, changed[10], len(sweep.means)) == (1, pytest.approx(0.2), 1)
    assert grouped(store, launch(longer), "f1_by_spans") == (2, pytest.approx(by_spans))


def test_a_sweep_is_described_in_its_own_words_until_a_user_writes_others(store):  # noqa: F811
    def described(*states):
        with recording("sweep", [state.description for state in states]) as recorder:
            for state in states:
                recorder.write(state)
            recorder.flush()
            describe(recorder, "al")
        sweep = read_sweep("sweep")
        experiment = store.get_experiment(sweep.experiment_id)
        return sweep, experiment.tags[DESCRIPTION], sweep.summary.tags[DESCRIPTION]

    sweep, experiment, summary = described(trial(0, (0, 0, 0.4), domain="[d]"))
    assert "1 of 1 cells" in experiment and f"/runs/{sweep.summary.run_id})" in experiment
    assert "on &#91;d&#93;." in experiment and "[d]" not in experiment + summary
    store.set_experiment_tag(sweep.experiment_id, DESCRIPTION, "For Jo's paper")
    _, experiment, summary = described(trial(1, (0, 0, 0.4), domain="[d]"))
    assert experiment == "For Jo's paper" and "2 of 2 cells" in summary


@given(
    st.builds(
        TrialSettings,
        k=st.integers(1, 100),
        spans=st.integers(1, 3000),
        growth=st.sampled_from([0, 0.5]),
        hours=st.none() | st.floats(0.01, 30),
    ),
    st.floats(0, 1000),
    st.floats(0, 1000),
)
def test_a_longer_seed_only_adds_later_steps(settings, end, more):
    for steps in (span_steps, minute_steps):
        before, after = steps(settings, end), steps(settings, end + more)
        assert after[: len(before)] == before
        assert before[0] == 0
        assert [step >= end for step in before].index(True) == len(before) - 1
