"""Sweeps and searches that earlier releases left in MLflow, against what those releases printed."""

import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors import deserialize

from analysis.recommender.files import evidence_paths, own_folder, read_evidence
from coref.active.records import METHOD_CHANGES
from coref.encoding.int8 import has_int8
from coref.models.migrations import REPLACED
from coref.models.store import read_model
from coref.storage import home
from ray_jobs.tracking.reader import read_sweep
from ray_jobs.tracking.store import open_store, tracking_uri
from sweeps.cli.app import main
from sweeps.results.recorded_cells import open_cell
from sweeps.results.tables import sweep_table
from tests.released.make_fixtures import RELEASES, REQUEST, UNNAMED
from tests.shortcuts import without_pictures

pytestmark = pytest.mark.slow

FIRST, SECOND = RELEASES
second_release = pytest.mark.parametrize("release", [SECOND])


@pytest.fixture(autouse=True)
def quick_reports():
    with without_pictures():
        yield


def printed(name):
    return json.loads(Path("printed", f"{name}.json").read_text())


def everything_stored():
    with closing(sqlite3.connect(home() / "mlflow.db")) as database:
        rows = list(database.iterdump())
    paths = home().parent.rglob("*")
    files = (path for path in paths if path.is_file() and path.suffix not in (".db", ".pyc"))
    return rows, {path: path.stat().st_mtime_ns for path in files}


@pytest.mark.parametrize(
    ("release", "names"),
    [
        (FIRST, "finished c2f joint interrupted joint-online online-online"),
        (SECOND, "own auto sample-quiz online-online"),
    ],
)
def test_every_row_and_column_is_where_it_was(stored, run, names):
    assert run("status") == Path("printed/status.txt").read_text()
    for name in names.split():
        sweep, flags = name.removesuffix("-online"), ["--online"] * name.endswith("-online")
        then = pd.read_csv(f"printed/{name}.csv").replace("default", "ontogum-icoref")
        now = pd.read_csv(io.StringIO(run("results", sweep, "--csv", *flags)))
        assert len(then)
        pd.testing.assert_frame_equal(now.iloc[:, : then.shape[1]], then)


def test_the_axes_and_hours_are_recovered(stored):
    plans = {
        name: set(sweep_table(name)[["model", "fine_tuning", "annotator_error"]].itertuples(False))
        for name in ("finished", "c2f", "joint", "interrupted")
    }
    assert plans == {
        "finished": {("ontogum-icoref", "adapt", 0)},
        "c2f": {("default-c2f", "adapt", 0)},
        "joint": {("small.safetensors", "gradient(epochs=1)", 0.1)},
        "interrupted": {("small.safetensors", "adapt(link_freedom=2.0)", 0)},
    }
    table = sweep_table("finished")
    price = table.strategy.map(lambda strategy: 16 if strategy == "whole-doc" else 32)
    assert list(table.hours) == pytest.approx(
        (price * table.spans + 0.13 * table.words_read) / 3600
    )


def test_sweeps_that_differ_on_an_axis_are_one_table(stored, run):
    table = pd.read_csv(io.StringIO(run("results", "finished", "c2f", "--csv")))
    assert table.groupby("model").size().to_dict() == {"ontogum-icoref": 24, "default-c2f": 6}
    assert table.groupby("model").ceiling_f1.count().to_dict() == {
        "ontogum-icoref": 24,
        "default-c2f": 0,
    }
    page = Path(run("report", "finished", "c2f").strip()).read_text()
    assert "default-c2f" in page


@second_release
def test_a_report_has_the_figures_that_it_had(stored, run):
    run("report", "own", "--output", "report")
    tables = list(Path("printed").glob("own-report-*.csv"))
    assert len(tables) == 8
    for path in tables:
        then = pd.read_csv(path)
        now = pd.read_csv(Path("report/tables", path.name.removeprefix("own-report-")))
        pd.testing.assert_frame_equal(now[then.columns], then)
    assert "icoref" in Path(run("report", "online").strip()).read_text()


@pytest.mark.parametrize("release", RELEASES)
def test_a_search_has_the_scores_that_it_printed(stored):
    table = Path("printed/search.txt").read_text().partition("\n\n")[0].splitlines()[1:]
    scores = [row.removeprefix("as ").split()[1] for row in table]
    runs = read_sweep("search").runs
    assert sorted(f"{100 * run.curve[-1]['dev_f1']:.1f}" for run in runs) == sorted(scores)


@pytest.mark.parametrize(
    ("release", "lines"),
    [
        (FIRST, ["al c2f.yaml", "al interrupted.yaml", "online online.yaml", "tune search.yaml"]),
        (SECOND, ["al own.yaml", UNNAMED, "online online.yaml", "tune search.yaml"]),
    ],
)
def test_a_relaunch_says_what_changed_and_writes_nothing(
    stored, run, capsys, without_samples, lines
):
    before = everything_stored()
    for line in lines:
        for flags in ([], ["--dry-run"]):
            assert main([*line.split(), *flags]) == 2
            said = capsys.readouterr().err
            assert METHOD_CHANGES[2] in said and "--name" in said
    assert everything_stored() == before
    assert " 0 already done" in run(*lines[0].split(), "--name", "new", "--dry-run")


@second_release
def test_each_cell_finds_its_split_its_source_and_its_labels(stored, caplog):
    """`default` named another model then, and the splits were drawn by other rules."""
    for name in ("own", "auto", "sample-quiz"):
        for trial in (run for run in read_sweep(name).runs if run.kind == "trial"):
            cell = open_cell(name, trial.run_id, None, None, None)
            assert cell.data[1].fingerprint == trial.params["split_hash"]
            assert sum(len(record.labels) for record in cell.records) == trial.curve[-1]["spans"]
            wanted = trial.params["model_hash"]
            if source := cell.records[-1].source or REPLACED.get(wanted):
                wanted = read_model(source).fingerprint
            assert cell.source(-1).fingerprint == wanted
    by_its_old_name = open_cell("sample-quiz", None, None, None, "default")
    assert by_its_old_name.source(0).shipped.name == "ontonotes-rules"
    assert "the weights of ontogum-icoref that this sweep started from are no longer" in caplog.text


@second_release
def test_a_registered_model_serves_what_it_did(stored, run, monkeypatch):
    import mlflow

    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri())
    for name in ("own", "sample-quiz"):
        uri = run("register", "--sweep", name, "--name", name).strip()
        assert uri == f"models:/{name}/1"
        assert mlflow.pyfunc.load_model(uri).predict(REQUEST) == printed(f"{name}-served")


@second_release
@pytest.mark.parametrize("name", ["own", "sample-quiz"])
def test_a_cell_s_model_is_the_logged_one(stored, run, name):
    """The second was scored on quick features. Another CPU may round a near tie the other way."""
    then, now = printed(f"{name}-errors"), json.loads(run("errors", "--sweep", name, "--json"))
    assert (now["picked"], now["refitted"]) == (then["picked"], False)
    assert now["conll_f1"] == pytest.approx(then["conll_f1"], abs=0.01)

    cell = open_cell(name, None, None, None, None)
    run("train", "--sweep", name, "--cell", cell.run.run_id, "--output", "taken.safetensors")
    (logged,) = open_store().search_logged_models([cell.sweep.experiment_id])
    (file,) = home().rglob(f"{logged.model_id}/**/model.safetensors")
    taken = read_model("taken.safetensors")
    assert dict(deserialize(taken.content)) == dict(deserialize(file.read_bytes()))
    assert taken.settings.encoder.quick == (name == "sample-quiz" and has_int8())


@pytest.mark.parametrize(
    ("release", "sweep", "cell"),
    [
        (FIRST, "interrupted", "sample-quiz random-ment k=5 m=5 seed=0"),
        (SECOND, "own", "ment-ent seed=1"),
    ],
)
def test_a_model_that_was_not_logged_is_refitted_and_says_so(
    stored, capsys, monkeypatch, sweep, cell
):
    # The sweeps were scored in float32, and only the same arithmetic gives the very same F1.
    capabilities = {**torch.cpu.get_capabilities(), "avx512_bf16": False}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)

    def said(command, *flags):
        assert main([command, "--sweep", sweep, "--cell", cell, "--model", "moved", *flags]) == 0
        return capsys.readouterr()

    shutil.move("small.safetensors", "moved")
    assert "not the model that was scored" in said("train", "--output", "refitted").err
    assert read_model("refitted").origin.parent == read_model("moved").fingerprint
    assert "warning" not in said("train", "--cycle", "0", "--output", "source").err
    assert "The sweep scored another model" in said("errors").out
    for _ in range(2):
        out, err = said("register", "--name", "again")
        assert out == "models:/again/1\n" and "not the model that was scored" in err
    client = open_store()
    logged = client.get_logged_model(client.get_model_version("again", "1").source[8:])
    assert logged.name.startswith("refitted") and not logged.metrics


@second_release
def test_a_sweep_gives_the_evidence_that_it_gave(stored, run):
    def files():
        return [read_evidence(path) for path in evidence_paths(own_folder())]

    before = files()
    assert [(file.version, file.recipe) for file in before] == [(1, "head"), (1, "adapt")]
    for name in ("auto", "sample-quiz"):
        run("evidence", "add", name)
    kept = {"sweep", "model", "method", "domains", "trials"}
    assert [f.model_dump(include=kept) for f in files()] == [
        f.model_dump(include=kept) for f in before
    ]
