"""Plans, and the mistakes that are refused before Ray or MLflow is touched."""

import json
import socket

import pytest

from coref.corpora import load_corpus
from coref.formats import write_documents
from ray_jobs import services
from sweeps.cli.app import main
from sweeps.planning.active import plan_active
from sweeps.specs.active import ActiveSpec


@pytest.fixture
def folder(small_model, tmp_path, monkeypatch):
    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    lines = (json.dumps({"sentences": [["Word", str(n)]], "clusters": []}) for n in range(6))
    (tmp_path / "raw.jsonlines").write_text("\n".join(lines))
    (tmp_path / "broken.py").write_text("def score(:")
    (tmp_path / "patient.yaml").write_text("fine_tuning: paper")
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--strategy ment-entropy", "did you mean ment-ent"),
        ("--strategy missing:score", "No module named 'missing'"),
        ("--strategy broken:score", "SyntaxError"),
        ("--k 0", "k must be at least 1"),
        ("--k 5 -5", "k must be at least 1"),
        ("--m some", "'some' is not a whole number"),
        ("--seeds 0", "a count from 1"),
        ("--seeds 10000 --k 1 2", "400,000 cells, over the limit"),
        ("--k 1 --spans 1e6", "over the limit of 10,000 cycles"),
        ("--domain raw.jsonlines --format conl", "not 'conl'"),
        ("--domain missing.conll", "missing.conll"),
        ("--domain raw.jsonlines", "annotation"),
        ("--domain sample-quiz sample-quiz=sample-dialogue", "2 domains are named"),
        ("missing.yaml", "neither a spec file nor a preset"),
        ("patient.yaml", "sample-quiz has none"),
        ("paper", "training preset `ontonotes`"),
    ],
)
def test_mistakes_exit_2_and_leave_nothing_behind(folder, small_model, capsys, arguments, message):
    assert main(["al", *arguments.split(), "--model", str(small_model)]) == 2
    assert message in capsys.readouterr().err
    assert not (folder / "home").exists()


def test_commands_on_a_new_home(folder, small_model, capsys):
    assert main(["status"]) == 0
    assert main(["al", "demo", "--model", str(small_model), "--dry-run"]) == 0
    assert "0 already done" in capsys.readouterr().out
    assert main(["results", "demo"]) == 2
    assert "holds no sweep yet" in capsys.readouterr().err
    assert not (folder / "home").exists()


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        service = services.Service("Ray", taken.getsockname()[1], "/", ["true"])
        with pytest.raises(services.ServiceError, match="cannot have port"):
            services.running([service]).__enter__()


@pytest.fixture
def identities(folder, small_model):
    documents = load_corpus("sample-quiz").documents
    (folder / "own.jsonlines").write_text(write_documents(documents, "jsonlines"))

    def identities(**changes):
        values = {"domains": "own.jsonlines", "strategies": "random", "seeds": 1} | changes
        cells = plan_active(ActiveSpec(model=str(small_model), **values), [folder]).cells
        return {cell.description.identity: cell.description.kind for cell in cells}

    return identities


def test_a_wider_grid_keeps_its_cells_and_ceilings_come_last_once_a_split(identities):
    wider = identities(
        seeds=2, k=[50, 10], strategies=["random", "ment-ent"], device="cpu", name="x"
    )
    assert identities().keys() < wider.keys()
    assert list(wider.values()) == 8 * ["trial"] + 2 * ["ceiling"]
    assert list(identities(ceiling=False).values()) == ["trial"]


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"spans": 100}, ["ceiling"]),
        ({"fine_tuning": "threshold"}, ["ceiling"]),
        ({"document_rule": "first-distinct"}, ["ceiling"]),
        ({"ceiling": {"epochs": 2}}, ["trial"]),
        ({"evaluate_on": "dev"}, []),
        ({"pool_documents": 3}, []),
        ({"singletons": False}, []),
        ({"format": "jsonlines"}, ["trial", "ceiling"]),
        ({"domains": {"corpus": "own.jsonlines", "singletons": False}}, []),
    ],
)
def test_other_settings_make_other_cells(identities, change, kept):
    before = identities()
    assert [kind for identity, kind in identities(**change).items() if identity in before] == kept


def test_other_data_or_strategy_code_makes_other_cells(identities, folder):
    (folder / "mine.py").write_text("def score(pool, random): return pool.mention_probability")
    before = identities(strategies="mine:score")
    (folder / "mine.py").write_text("def score(pool, random): return -pool.mention_probability")
    edited = identities(strategies="mine:score")
    assert [before[identity] for identity in before.keys() & edited.keys()] == ["ceiling"]
    corpus = folder / "own.jsonlines"
    corpus.write_text(corpus.read_text().replace('"the"', '"a"', 1))
    assert not identities(strategies="mine:score").keys() & edited.keys()
