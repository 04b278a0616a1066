"""An online sweep on a real Ray, and a joint one in this process, with a real MLflow store."""

import io
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from coref.active.simulation import Simulation
from coref.corpora import load_corpus
from coref.formats import write_documents
from coref.models.store import read_model
from coref.online.evaluation import evaluate
from coref.settings import OnlineSettings, TrainingSettings, TrialSettings
from coref.training.supervised import train_on_gold
from ray_jobs.tracking import layout
from ray_jobs.tracking.recorder import Recorder
from ray_jobs.tracking.store import open_store
from sweeps.cli.app import main
from sweeps.results.tables import sweep_table
from tests.shortcuts import without_pictures, without_ray

pytestmark = pytest.mark.slow

BOTH = "domains: notes.jsonlines\nseeds: 1\ntimed_documents: 1\ntimed_prefixes: 3\n"
ONLINE = "masks: [full, masked]\nrollback: [0, 2]\ntraining: {epochs: 4}\n"
JOINT = (
    "strategies: ment-ent\nfine_tuning: adapt\nk: 10\nspans: 20\nceiling: false\n"
    "train_mask: masked\nactors: 1\n"
)


def runs_of(name):
    client = open_store()
    runs = client.search_runs([client.get_experiment_by_name(name).experiment_id])
    assert {run.info.status for run in runs} == {"FINISHED"}
    return [run for run in runs if run.data.params["kind"] not in ("summary", "mean")]


@pytest.fixture(scope="module")
def swept(retrainable, tmp_path_factory):
    folder = tmp_path_factory.mktemp("online")
    documents = load_corpus("sample-quiz").split(0).evaluation  # The model has not seen these.
    (folder / "notes.jsonlines").write_text(write_documents(documents, "jsonlines"))
    (folder / "systems.yaml").write_text(BOTH + ONLINE)
    (folder / "joint.yaml").write_text(BOTH + JOINT)
    joint = ["al", str(folder / "joint.yaml"), "--model", retrainable]
    changes, write = {}, Recorder.write

    def watched(recorder, state):
        changes[state.description.identity, state.status] = None
        write(recorder, state)

    with without_pictures(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Recorder, "write", watched)
        assert main(["online", str(folder / "systems.yaml"), "--model", retrainable]) == 0
        with without_ray():
            assert main(joint) == 0
            (trial,) = runs_of("joint")
            assert main([*joint, "--rollback", "0", "2"]) == 0
    split = load_corpus(folder / "notes.jsonlines").split(0)
    return SimpleNamespace(folder=folder, trial=trial, split=split, changes=list(changes))


def test_the_table_has_a_row_for_each_system_mask_and_rollback(swept, capsys):
    assert main(["results", "systems", "--online", "--csv"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert ",".join(table.columns[:9]) == (
        "domain,system,rollback,seed,train_mask,inference_mask,final_f1,running_f1,wait_ms"
    )
    assert len(table) == 2 * (2 + 2)
    assert table.loc[:, "final_f1":"rollback_rate"].notna().all(axis=None)
    assert list(table.edits.notna()) == list(table.rollback_rate > 0) == list(table.rollback == 2)
    assert main(["results", "systems", "--online"]) == 0
    assert f"{100 * table.running_f1.max():.1f}" in capsys.readouterr().out


def test_an_evaluation_s_numbers_are_those_of_a_plain_call(swept, retrainable):
    split = swept.split
    model = train_on_gold(read_model(retrainable).load(), split.pool, TrainingSettings(epochs=4), 0)
    plain = evaluate(model, split.evaluation, True, OnlineSettings(rollback=2)).metrics
    row = sweep_table("systems", online=True).query("train_mask == 'full' and rollback == 2")
    assert plain["final_f1"] > 0.1
    for name in ("final_f1", "running_f1", "edits"):
        assert row[name].item() == pytest.approx(plain[name])


def test_latency_is_measured_last_and_alone(swept):
    kinds = {run.data.tags[layout.IDENTITY]: run.data.params["kind"] for run in runs_of("systems")}
    events = [(kinds[cell], status) for cell, status in swept.changes if cell in kinds]
    alone = [("latency", "RUNNING"), ("latency", "FINISHED")] * (2 + 2 + 2)
    assert [event for event in events if event[0] == "latency"] == alone == events[-len(alone) :]


def test_a_later_rollback_reuses_the_trial_and_evaluates_its_final_model(swept, corefsweep_home):
    (trial,) = (run for run in runs_of("joint") if run.data.params["kind"] == "trial")
    assert (trial.info.run_id, trial.info.end_time) == (
        swept.trial.info.run_id,
        swept.trial.info.end_time,
    )
    source = read_model(
        corefsweep_home / f"cache/models/{trial.data.params['model_hash']}.safetensors"
    )
    assert source.settings.encoder.mask == "masked"
    simulation = Simulation(source.load(), swept.split)
    settings = TrialSettings(k=10, spans=20, fine_tuning={"method": "adapt"})
    adapted = simulation.rebuild(settings, list(simulation.run(settings)))
    table = sweep_table("joint", online=True)
    assert table[["strategy", "k", "m", "train_mask"]].to_numpy().tolist() == 2 * [
        ["ment-ent", "10", "5", "masked"]
    ]
    for row in table.itertuples():
        online = OnlineSettings(rollback=row.rollback)
        for model, f1 in ((adapted, row.final_f1), (source.load(), row.source_final_f1)):
            plain = evaluate(model, swept.split.evaluation, True, online)
            assert f1 == pytest.approx(plain.metrics["final_f1"])
        assert row.final_f1 != row.source_final_f1
        assert row.wait_ms > 0


def test_the_examples_of_a_private_corpus_are_offsets(swept, tmp_path):
    rolled = [run for run in runs_of("systems") if run.data.metrics.get("edits_fixed")]
    path = open_store().download_artifacts(rolled[0].info.run_id, "edits.txt", tmp_path)
    text = Path(path).read_text()
    assert "before: " in text
    assert "text: " not in text
