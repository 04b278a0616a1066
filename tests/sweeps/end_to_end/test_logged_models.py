"""The models that a sweep and `register` leave in MLflow, used as MLflow's users use them."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from mlflow.pyfunc import scoring_server

from coref.active import rebuilding
from coref.active.evaluator import Evaluator
from coref.corpora import load_corpus
from coref.encoding.hub import fetch_encoder
from coref.formats import tokenise
from coref.models import store
from coref.models.confidence import Link
from coref.models.model import Model
from coref.models.store import read_model, save_model
from ray_jobs.cluster.connection import environment
from ray_jobs.tracking import layout, models
from ray_jobs.tracking.reader import read_sweep
from ray_jobs.tracking.store import open_store, tracking_uri
from sweeps.cli.app import main
from sweeps.cli.flags.model_argument import model_file
from sweeps.planning.active import plan_active
from sweeps.specs.active import ActiveSpec
from sweeps.specs.loading import load_spec
from sweeps.summary import best_models
from tests.sweeps.end_to_end.project import CYCLES, ROOT, checked_table

pytestmark = pytest.mark.slow

TEXT = "Café Ann 🙂 met Bob.\r\n\r\nAnn said that she liked him, and he thanked her."


@pytest.fixture
def project(undisturbed):
    with (
        undisturbed.project.active() as project,
        environment({"MLFLOW_TRACKING_URI": tracking_uri()}),
    ):
        yield project


@pytest.fixture
def best(project, undisturbed):
    """The URI and the trial's name that the sweep ended by printing."""
    printed = {
        re.search(r"model: +(\S+) +\((.*)\)", t.output()).groups() for t in undisturbed.twins
    }
    (only,) = printed
    return only


def downloaded(uri, folder):
    return Path(mlflow.artifacts.download_artifacts(uri, dst_path=folder))


def registered(capsys, *words):
    capsys.readouterr()
    assert main(["register", *map(str, words)]) == 0
    return capsys.readouterr().out.strip()


def test_the_report_s_leader_is_logged_once_and_scores_what_its_trial_scored(
    project, undisturbed, best, tmp_path
):
    uri, trial = best
    leader = pd.read_csv(project.home / "reports/study/tables/leaders.csv").iloc[0]
    assert trial.split()[1] == leader.strategy
    sweep = read_sweep("study")
    (logged,) = open_store().search_logged_models(
        [sweep.experiment_id], f"tags.{layout.BEST_OF} = 'notes'"
    )
    assert models.model_uri(logged) == uri
    assert logged.source_run_id == next(run.run_id for run in sweep.runs if run.name == trial)

    (file,) = downloaded(uri, tmp_path).rglob("*.safetensors")
    evaluator = Evaluator(load_corpus(project.folder / "notes.jsonlines").split(0).evaluation, True)
    f1 = evaluator.score(read_model(file).load().predict(evaluator.texts)).scores["f1"]
    assert f1 == pytest.approx(leader.final_f1, abs=1e-5)
    assert [metric.value for metric in logged.metrics if metric.key == "f1"] == [pytest.approx(f1)]
    assert logged.params["cycle"] == str(CYCLES)


def test_it_gives_the_characters_of_raw_text_and_keeps_nothing(
    project, best, tmp_path, monkeypatch
):
    folder = downloaded(best[0], tmp_path)
    assert not [path for path in folder.rglob("*") if path.suffix in (".pkl", ".pt", ".py")]
    (file,) = folder.rglob("*.safetensors")
    raw = tokenise("", TEXT)
    (clusters,) = read_model(file).load().predict([raw])
    expected = sorted(sorted(map(raw.stretch, cluster)) for cluster in clusters)
    assert expected

    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path / "unused"))
    monkeypatch.setattr(store, "_shipped", None)  # The model's wheel has none of them.
    model = mlflow.pyfunc.load_model(best[0])
    blank, answer = model.predict([" ", TEXT])
    assert blank == {"clusters": []}
    assert answer["clusters"] == [
        [{"start": start, "end": end, "text": TEXT[start:end]} for start, end in cluster]
        for cluster in expected
    ]
    assert model.predict(pd.DataFrame({"text": [TEXT]})) == model.predict(TEXT) == [answer]
    assert mlflow.models.infer_signature(None, [answer]).outputs == model.metadata.signature.outputs

    server = TestClient(scoring_server.init(model))
    example = json.loads((folder / "serving_input_example.json").read_text())
    assert server.post("/invocations", json=example).json()["predictions"][0]["clusters"]
    assert model.predict(pd.DataFrame({"id": ["n1"], "text": [TEXT]})) == [answer]
    links = [Link((0, 0), -1, 1, 1), Link((2, 2), 0, 1, 1), Link((4, 4), -1, 1, 1)]
    monkeypatch.setattr(Model, "link_block", lambda *_: (links, None))
    for params, sizes in (({}, [2, 1]), ({"singletons": False}, [2])):
        reply = server.post("/invocations", json={"inputs": [TEXT], "params": params}).json()
        assert list(map(len, reply["predictions"][0]["clusters"])) == sizes
    assert not (tmp_path / "unused").exists()


def test_its_requirements_bring_the_code_that_loads_it(best, tmp_path):
    folder = downloaded(best[0], tmp_path / "model")
    requirements = folder / "requirements.txt"
    lines = requirements.read_text().splitlines()
    assert {"mlflow", "spacy", "torch"} <= {line.split("==")[0] for line in lines}
    own = [line for line in lines if "wheels" in line or "corefsweep" in line]
    requirements.write_text("\n".join(own))  # The others need an index.
    install = ["install", "--no-index", "--no-compile", "--target", "site", "-r", requirements]
    # From another folder than the model's, as `mlflow models build-docker` runs it.
    subprocess.run([sys.executable, "-m", "pip", "--isolated", *install], cwd=tmp_path, check=True)
    assert (tmp_path / "site/coref/serving.py").is_file()


def test_the_manual_s_request_gets_the_answer_that_it_prints(new_home, monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri())
    page = (ROOT / "docs/mlflow.md").read_text()
    example = r"register (.*)\n.* --model-uri (\S+)(?s:.*?) -d '(.*)'(?s:.*?)json\n(.*)"
    model, uri, request, answer = re.search(example, page).groups()
    assert registered(capsys, model) == uri
    server = TestClient(scoring_server.init(mlflow.pyfunc.load_model(uri)))
    assert server.post("/invocations", json=json.loads(request)).json() == json.loads(answer)


def test_a_trial_s_description_has_the_command_that_registers_its_model(
    project, undisturbed, best, capsys
):
    trials = [run for run in read_sweep("study").runs if run.kind == "trial"]
    commands = {
        run.name: shlex.split(
            re.search(r"corefsweep register (.*)", run.tags[layout.DESCRIPTION])[1]
        )
        for run in trials
    }
    other = next(run for run in trials if run.name != best[1])
    assert registered(capsys, *commands[other.name]) == "models:/study-notes/1"
    assert registered(capsys, *commands[other.name]) == "models:/study-notes/1"
    assert registered(capsys, "--sweep", "study") == "models:/study-notes/2"
    first, second = (open_store().get_model_version("study-notes", n) for n in "12")
    assert (first.run_id, second.source) == (other.run_id, best[0])
    assert mlflow.models.get_model_info("models:/study-notes/1").run_id == other.run_id
    assert checked_table("study").equals(undisturbed.table)

    open_store().set_registered_model_alias("study-notes", "best", "2")
    addresses = ("models:/study-notes/2", "models:/study-notes/latest", "models:/study-notes@best")
    files = [model_file(address) for address in (best[0], *addresses, "models:/study-notes/1")]
    *same, first = (read_model(file).fingerprint for file in files)
    assert len(set(same)) == 1 and first not in same
    assert main(["predict", "sample-quiz", "--model", "models:/study-notes/9"]) == 2
    assert "cannot get the model models:/study-notes/9" in capsys.readouterr().err


def test_a_project_s_model_is_registered_with_an_encoder_that_is_a_folder(
    project, tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    source = read_model(project.folder / "model.safetensors")
    shutil.copytree(fetch_encoder(source.settings.encoder), "encoder")
    model = source.load()
    encoder = {"name": str(tmp_path / "encoder"), "revision": None}
    model.settings = model.settings.model_copy(
        update={"encoder": model.settings.encoder.model_copy(update=encoder)}
    )
    save_model(model, Path("own.safetensors"), source.origin)
    Path("note.txt").write_text(TEXT)
    start = ["annotate", "note.txt", "--project", "labels", "--model", "own.safetensors"]
    assert main([*start, "--no-page"]) == 0
    uri = registered(capsys, "labels", "--no-singletons")
    assert uri == "models:/labels/1"
    shutil.rmtree("encoder")
    served = mlflow.pyfunc.load_model(uri)
    assert served.predict([TEXT])[0]["clusters"]
    defaults = {param.name: param.default for param in served.metadata.signature.params.params}
    assert defaults == {"language": "auto", "singletons": False}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "either a project or a model"),
        ("general --sweep study", "either a project or a model"),
        ("--cycle 1", "need --sweep"),
        ("general --name a/b", "as in a-b"),
        ("general --language English", "a code such as en"),
        ("missing.safetensors", "cannot read the model"),
        (".", "is not a project"),
        ("--sweep study --cell k=5", "fits 4 trials"),
    ],
)
def test_a_mistake_is_named(project, capsys, words, cause):
    assert main(["register", *words.split()]) == 2
    assert cause in capsys.readouterr().err


def test_a_model_that_cannot_be_made_is_a_warning_with_no_private_word(
    project, monkeypatch, caplog
):
    def quote(source, split, *_):
        raise ValueError(split.pool[0].words[-2])

    monkeypatch.setattr(rebuilding, "rebuilt_model", quote)
    monkeypatch.setattr(best_models, "find_model", lambda *_: None)
    monkeypatch.setattr(best_models, "mark_best", lambda *_: None)
    monkeypatch.setattr(sys, "path", [*sys.path])
    loaded = load_spec(ActiveSpec, str(project.spec), {})
    planned = plan_active(loaded.spec, loaded.folders)
    assert best_models.log_best_models(planned, read_sweep("study")) == {}
    assert "not logged: ValueError: ***. To try again: corefsweep register --sweep" in caplog.text
