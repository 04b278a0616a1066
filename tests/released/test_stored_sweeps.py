"""Sweeps and searches that the first release left in MLflow."""

import io
from pathlib import Path

import pandas as pd
import pytest

from coref.models.store import read_model
from sweeps.tables import sweep_table
from tests.shortcuts import without_pictures


@pytest.fixture(autouse=True)
def quick_reports():
    with without_pictures():
        yield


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


def test_a_cell_is_rebuilt_by_its_name(stored, run):
    cell = "sample-quiz random-ment k=5 m=5 seed=0"
    flags = ("--model", "small.safetensors", "--output", "rebuilt.safetensors")
    run("train", "--sweep", "interrupted", "--cell", cell, *flags)
    assert read_model("rebuilt.safetensors").origin.parent == read_model(flags[1]).fingerprint
