"""What a finished sweep shows of itself, and how a colleague repeats it."""

import json
import re
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest

from coref.corpora import load_corpus
from ray_jobs.tracking.reader import read_sweep
from ray_jobs.tracking.recorder import recording
from ray_jobs.tracking.store import open_store
from sweeps.cli.app import main
from sweeps.planning.active import plan_active
from sweeps.specs.active import ActiveSpec
from sweeps.specs.loading import load_spec
from sweeps.summary.repeating import LaunchFiles
from tests.ray_jobs.toys import state, store  # noqa: F401
from tests.sweeps.end_to_end.project import CYCLES, rows_of

pytestmark = pytest.mark.slow


def test_a_trial_s_errors_are_those_of_the_report_and_its_picks_are_its_labels(undisturbed, capsys):
    with undisturbed.project.active() as project:
        assert main(["errors", "--sweep", "study", "--json"]) == 0
        found = json.loads(capsys.readouterr().out)
        assert main(["errors", "--sweep", "study", "--cell", "ment-ent", "--cycle", "1"]) == 0
        shown = capsys.readouterr().out
    reported = pd.read_csv(project.home / "reports/study/tables/errors.csv").set_index("kind")
    rows = rows_of(undisturbed.table, reported.strategy.iloc[0])
    assert (found["source"]["conll_f1"], found["conll_f1"]) == pytest.approx(
        (rows.f1[0], rows.f1[CYCLES])
    )
    assert reported.errors.sum() > 0
    for kind, row in reported.iterrows():
        before, after = found["source"]["kinds"][kind], found["kinds"][kind]
        assert (before["count"], after["count"]) == (row.source_errors, row.errors)
        costs = before["f1_cost"], after["f1_cost"]
        assert costs == pytest.approx((row.source_f1_cost, row.f1_cost), abs=1e-5)
        assert found["mended"][kind]["count"] <= before["count"]
    assert any(kind["count"] for kind in found["mended"].values())

    picks = [pick for group in found["picked"].values() for pick in group["examples"]]
    assert len(picks) == rows.spans[CYCLES]
    documents = {d.id: d for d in load_corpus(project.folder / "notes.jsonlines").documents}
    for pick in picks:
        document, (start, end) = documents[pick["document"]], pick["span"]
        assert pick["text"] == " ".join(document.words[start : end + 1])
        is_mention = any((start, end) in cluster for cluster in document.clusters)
        assert is_mention == (pick["answer"] != "not-mention")
    assert "5 labels took F1 from" in shown
    remaining = shown.partition("== Errors that remain ==")[2].partition("\n== ")[0]
    after = {row[:16].strip(): row[16:].split()[1] for row in shown.splitlines()[4:9]}
    listed = dict(re.findall(r"(?m)^(\w+ \w+) \(\d of (\d+)\)$", remaining))
    assert listed == {kind: count for kind, count in after.items() if count != "0"} != {}
    assert "cycle 1)" in shown


def test_sorting_by_f1_puts_trials_first(undisturbed):
    with undisturbed.project.active():
        experiment = read_sweep("study").experiment_id
        runs = open_store().search_runs([experiment], order_by=["metrics.f1 DESC"])
    assert [run.data.params["kind"] for run in runs[:4]] == ["trial"] * 4
    (ceiling,) = (run for run in runs if run.data.params["kind"] == "ceiling")
    assert ceiling.data.metrics["ceiling_f1"] == undisturbed.table.ceiling_f1[0]


def test_the_summary_run_and_a_copy_of_the_corpus_give_the_same_cells(
    undisturbed, tmp_path, monkeypatch
):
    with undisturbed.project.active() as project:
        sweep = read_sweep("study")
        folder = Path(open_store().download_artifacts(sweep.summary.run_id, "", str(tmp_path)))
    assert f"\nray=={version('ray')}\n" in (folder / "requirements.txt").read_text()
    copy = shutil.copy(project.folder / "notes.jsonlines", tmp_path / "my copy.jsonlines")
    monkeypatch.setattr(sys, "path", [*sys.path])
    moved = project.folder.rename(tmp_path / "another machine")
    try:
        loaded = load_spec(ActiveSpec, str(folder / "spec.yaml"), {"domains": [f"notes={copy}"]})
        planned = plan_active(loaded.spec, loaded.folders)
    finally:
        moved.rename(project.folder)
    assert {code.root for code in planned.code} == {folder}
    assert {cell.description.identity for cell in planned.cells} == set(sweep.every_run)


def test_a_launch_is_kept_while_it_has_cells_that_the_next_one_lacks(store, tmp_path):  # noqa: F811
    def launch(**keys):
        spec = {"name": "grown", "domains": "sample-quiz", "strategies": "badge", "ceiling": False}
        planned = plan_active(ActiveSpec.model_validate(spec | keys))
        cells = [cell.description for cell in planned.cells]
        with recording("grown", cells) as recorder:
            LaunchFiles(planned, tmp_path / "report").keep(recorder)
            recorder.write(state(cells[0]))
            recorder.flush()
            names = ["spec.yaml", *(f"{n}/spec.yaml" for n in recorder.attached_names("earlier"))]
            return [recorder.attached(name) for name in names]

    launch(seeds=1)
    (wider,) = launch(seeds=2)
    other, earlier = launch(seeds=2, k=20)
    assert earlier == wider != other
