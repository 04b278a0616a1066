"""Sweeps and searches that the first release left in MLflow."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from coref.models.store import read_model
from ray_jobs.tracking import layout
from ray_jobs.tracking.reader import read_steps, read_sweep
from ray_jobs.tracking.store import open_store
from sweeps.cli.app import main
from sweeps.results.cell_inputs import launched_spec
from sweeps.specs.active import ActiveSpec
from sweeps.specs.loading import load_spec
from sweeps.tables import sweep_table
from tests.shortcuts import without_pictures, without_ray


@pytest.fixture(autouse=True)
def quick_reports():
    with without_pictures():
        yield


def attached(sweep, name):
    folder = Path("downloads", sweep)
    folder.mkdir(parents=True)
    return open_store().download_artifacts(read_sweep(sweep).summary.run_id, name, folder)


def listed(output, state):
    return [line[11:] for line in output.splitlines() if line[:9].strip() == state]


@pytest.mark.parametrize(
    "name", ["finished", "c2f", "joint", "interrupted", "joint-online", "online-online"]
)
def test_every_row_and_column_is_where_it_was(stored, run, name):
    sweep, _, online = name.partition("-")
    then = pd.read_csv(f"printed/{name}.csv")
    now = pd.read_csv(io.StringIO(run("results", sweep, "--csv", *["--online"] * bool(online))))
    assert len(then)
    pd.testing.assert_frame_equal(now.iloc[:, : then.shape[1]], then)


def test_status_is_as_it_was(stored, run):
    assert run("status") == Path("printed/status.txt").read_text()


def test_the_axes_and_hours_are_recovered(stored):
    plans = {
        name: set(sweep_table(name)[["model", "fine_tuning", "annotator_error"]].itertuples(False))
        for name in ("finished", "c2f", "joint", "interrupted")
    }
    assert plans == {
        "finished": {("default", "adapt", 0)},
        "c2f": {("default-c2f", "adapt", 0)},
        "joint": {("small.safetensors", "gradient(epochs=1)", 0.1)},
        "interrupted": {("small.safetensors", "adapt(link_freedom=2.0)", 0)},
    }
    table = sweep_table("finished")
    price = table.strategy.map(lambda strategy: 16 if strategy == "whole-doc" else 32)
    assert list(table.hours) == pytest.approx(
        (price * table.spans + 0.13 * table.words_read) / 3600
    )


@pytest.mark.parametrize("line", ["al c2f", "al joint", "online online", "tune search"])
def test_a_relaunch_computes_nothing(stored, run, no_ray, line):
    command, name = line.split()
    before = read_sweep(name)
    run(command, f"{name}.yaml")
    after = read_sweep(name)
    assert after.runs == before.runs
    assert after.progress == before.progress == (len(before.runs),) * 2
    assert open_store().get_experiment(after.experiment_id).tags[layout.FORMAT] == "2"


@pytest.mark.parametrize("name", ["finished", "joint"])
def test_the_spec_attached_to_a_sweep_still_means_that_sweep(stored, run, name):
    assert run("al", attached(name, "spec.yaml"), "--dry-run").endswith(" 0 to run\n")


def test_a_search_s_best_spec_still_means_adapt(stored):
    path = attached("search", "best.yaml")
    (recipe,) = load_spec(ActiveSpec, path, {}).spec.fine_tuning
    written = yaml.safe_load(Path(path).read_text())["fine_tuning"]
    assert (recipe.method, recipe.mention_freedom) == ("adapt", written["mention_freedom"])


def test_a_sweep_keeps_the_defaults_that_it_began_with(stored, run, no_ray, monkeypatch):
    later = {"model": ("default-c2f",), "strategies": ("badge",), "fine_tuning": ("threshold",)}
    defaults = ActiveSpec.model_validate(later)
    for key in later:
        monkeypatch.setattr(ActiveSpec.model_fields[key], "default", getattr(defaults, key))
    ActiveSpec.model_rebuild(force=True)
    try:
        new = run("al", "finished.yaml", "--name", "new", "--dry-run")
        run("al", "finished.yaml")
        again = run("al", "finished.yaml", "--dry-run")
    finally:
        monkeypatch.undo()
        ActiveSpec.model_rebuild(force=True)
    assert "badge k=20 m=5 model=default-c2f fine_tuning=threshold seed=0" in new
    assert again.endswith("9 cells, 9 already done, 0 to run\n")


def test_a_source_that_saw_the_scored_documents_is_kept_only_where_it_began(stored, capsys):
    assert main(["tune", "search.yaml", "--dry-run"]) == 0
    assert "the sweep began so" in capsys.readouterr().err
    assert main(["tune", "search.yaml", "--name", "new", "--dry-run"]) == 2


def test_a_new_axis_keeps_the_cells(stored, run, capsys):
    flags = ["--model", "default", "default-c2f", "--fine-tuning", "adapt", "threshold"]
    output = run("al", "finished.yaml", *flags, "--annotator-error", "0", "0.1", "--dry-run")
    assert set(listed(output, "done")) == {run.name for run in read_sweep("finished").runs}
    assert len(set(listed(output, "to run"))) == 7 * 8 + 1


def test_sweeps_that_differ_on_an_axis_are_one_table(stored, run):
    table = pd.read_csv(io.StringIO(run("results", "finished", "c2f", "--csv")))
    assert table.groupby("model").size().to_dict() == {"default": 24, "default-c2f": 6}
    assert table.groupby("model").ceiling_f1.count().to_dict() == {"default": 24, "default-c2f": 0}
    page = Path(run("report", "finished", "c2f").strip()).read_text()
    assert "default-c2f" in page


def test_a_cell_is_rebuilt_by_its_name(stored, run):
    cell = "sample-quiz random-ment k=5 m=5 seed=0"
    flags = ("--model", "small.safetensors", "--output", "rebuilt.safetensors")
    run("train", "--sweep", "interrupted", "--cell", cell, *flags)
    assert read_model("rebuilt.safetensors").origin.parent == read_model(flags[1]).fingerprint


@without_ray()
def test_an_interrupted_sweep_goes_on_and_widens(stored, run):
    def steps():
        runs = read_sweep("interrupted").runs
        return {run.name: (run.run_id, read_steps(open_store(), run)) for run in runs}

    before = steps()
    assert sorted(len(done) for _, done in before.values()) == [2, 4]
    shutil.move("small.safetensors", "renamed.safetensors")
    recipes = ("adapt(link_freedom=2)", "threshold")
    run("al", "interrupted.yaml", "--model", "renamed.safetensors", "--fine-tuning", *recipes)
    after = steps()
    for name, (run_id, done) in before.items():
        assert (after[name][0], after[name][1][: len(done)]) == (run_id, done)
    table = sweep_table("interrupted")
    assert set(table.model) == {"renamed.safetensors"}
    assert list(table.groupby(["fine_tuning", "strategy"]).size()) == [4] * 6
    assert (table[table.cycle > 0].hours > 0).all()
    assert launched_spec(read_sweep("interrupted"))["fine_tuning"][1] == "threshold"
    assert run("al", attached("interrupted", "spec.yaml"), "--dry-run").endswith(" 0 to run\n")
