"""`corefsweep tune` on real Ray and MLflow, and a sweep's way into the evidence."""

import json
import re
import signal
import sys

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage

from analysis.names import points
from analysis.recommender.files import read_evidence
from ray_jobs.cells.search import RUNGS, SCORES
from ray_jobs.tracking.reader import find_sweep
from ray_jobs.tracking.store import open_store
from sweeps.cli.app import main
from sweeps.planning.active import plan_active
from sweeps.specs.active import ActiveSpec
from sweeps.specs.loading import load_spec
from tests.sweeps.end_to_end.project import PLANTED, wait_for

pytestmark = pytest.mark.slow

SEARCH = """\
domains: notes.jsonlines
model: model.safetensors
fine_tuning: adapt
spans: 60
seeds: 2
trials: 20
space:
  strategy: [random, ment-ent]
  k: [10, 20]
  m: [2, all]
  mention_freedom: {low: 0.01, high: 4, log: true}
"""


def finished():
    sweep = find_sweep("search")
    return {run.name: run for run in sweep.runs if run.is_finished} if sweep else {}


def test_a_killed_search_resumes_and_writes_the_best_spec(project, tmp_path, capsys):
    (project.folder / "search.yaml").write_text(SEARCH)
    best = tmp_path / "best.yaml"
    command = (sys.executable, "-m", "sweeps.cli", "tune", project.folder / "search.yaml")
    first = project.start(*command)
    wait_for(lambda: len(finished()) >= 3, first)
    first.send_signal(signal.SIGKILL)
    first.wait()
    before = finished()
    assert len(before) < 21
    output = project.start(*command, "--output", best).expect(0).output()

    after = finished()
    assert len(after) == 21 and all(after[name] == run for name, run in before.items())
    runs = open_store().search_runs([find_sweep("search").experiment_id])
    assert [run.info.status for run in runs] == ["FINISHED"] * 22
    whole = [run for run in after.values() if len(run.curve) == RUNGS]
    assert f"{21 - len(whole)} of 20 candidates were stopped early" in output and len(whole) < 21
    assert "dev labels" in output

    storage = JournalStorage(JournalFileBackend(str(project.home / "reports/search/study.log")))
    study = optuna.load_study(study_name="search", storage=storage)
    tried = [run for name, run in after.items() if name != "candidate as given"]
    assert sorted(json.dumps(trial.params, sort_keys=True) for trial in study.trials) == sorted(
        json.dumps(json.loads(run.tags["values"]), sort_keys=True) for run in tried
    )
    winner = max(whole, key=lambda run: run.curve[-1]["dev_f1"])
    last = winner.curve[-1]
    gains = [last[f"dev_{name}"] - last[f"source_{name}"] for name in SCORES]
    assert re.match(r"candidate +dev F1 +gain +MUC gain +no-singleton gain ", output)
    assert output.splitlines()[1].replace("as given", "-").split()[2:5] == [
        points(gain, signed=True) for gain in gains
    ]
    assert main(["tune", str(project.home / "reports/search/spec.yaml"), "--dry-run"]) == 0
    assert "21 already done, 0 to run" in capsys.readouterr().out
    (cell, *_) = plan_active(load_spec(ActiveSpec, str(best), {}).spec).cells
    assert cell.description.params["evaluate_on"] == "test"
    assert cell.settings.strategy == winner.params.get("strategy", "ment-ent")
    assert cell.settings.fine_tuning.mention_freedom == float(
        winner.params.get("mention_freedom", 1)
    )


def test_one_command_adds_a_sweep_to_the_evidence_of_its_own_model(undisturbed, capsys):
    project = undisturbed.project
    model = str(project.folder / "model.safetensors")
    with project.active():
        assert main(["evidence", "add", "study"]) == 0
        assert "not pooled" in capsys.readouterr().err
        assert (
            PLANTED not in read_evidence(project.home / "evidence/study.json.gz").model_dump_json()
        )
        corpus = str(project.folder / "notes.jsonlines")
        flags = ["--spans", "15", "--point-hours", "1000", "--json"]
        assert main(["recommend", corpus, "--model", model, *flags]) == 0
        advice = json.loads(capsys.readouterr().out)
        curves = undisturbed.table.pivot_table("f1", "strategy", "cycle")
        assert advice["start_f1"] == pytest.approx(curves[0].mean(), abs=1e-4)
        assert advice["expected_f1"] == pytest.approx(curves.max(axis=None), abs=1e-4)
        assert (advice["domain"], advice["confidence"]) == ("notes", "low")

        assert main(["recommend", "litbank"]) == 0
        assert "not pooled" in capsys.readouterr().err
        assert main(["evidence", "remove", "study"]) == 0
        assert main(["recommend", corpus, "--model", model]) == 2
