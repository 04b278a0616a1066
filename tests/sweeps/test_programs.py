"""Annotators and baselines, from a spec to the report."""

import json
import sys

import pandas as pd
import pytest

from analysis import compare_at_equal_hours
from coref.corpora import load_corpus
from coref.formats import read_documents
from coref.metrics import count, f1_scores
from ray_jobs.tracking.reader import read_sweep
from sweeps.cli.app import main
from sweeps.launch import report_folder
from sweeps.planning.active import plan_active
from sweeps.results.tables import sweep_table
from sweeps.specs.active import ActiveSpec
from sweeps.specs.loading import load_spec
from tests.endpoint import endpoint
from tests.shortcuts import without_pictures, without_ray

CORPUS = load_corpus("sample-quiz")


def halved(document):
    return [cluster[:2] for cluster in document.clusters]


def write(path, documents=CORPUS.documents, clusters=halved):
    rows = ({"sentences": d.sentences, "clusters": clusters(d)} for d in documents)
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("[Gold, 'My_File (1).jsonl']", ["gold", "FOLDER/My_File (1).jsonl"]),
        ("[a.jsonl(seconds=2, checked=yes)]", ["FOLDER/a.jsonl(checked=true,seconds=2.0)"]),
        ("{name: a.jsonl, check-seconds: 4, checked: no}", ["FOLDER/a.jsonl"]),
        ("{name: 'http://h:1/v1/', model: 'llama3:8b'}", ['http://h:1/v1(model="llama3:8b")']),
        ("mine:label(n=2)", ["mine:label(n=2)"]),
    ],
)
def test_annotators_as_people_type_them(tmp_path, typed, expected):
    (tmp_path / "spec.yaml").write_text(f"annotator: {typed}")
    spec = load_spec(ActiveSpec, str(tmp_path / "spec.yaml"), {}).spec
    assert [*spec.annotator] == [text.replace("FOLDER", str(tmp_path)) for text in expected]
    assert ActiveSpec.model_validate(spec.as_file()).annotator == spec.annotator


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--annotator", "gold(seconds=1)"], "takes no parameters"),
        (["--annotator", "a.jsonl(second=1)"], "no parameter second"),
        (["--annotator", "a.jsonl(seconds=0)"], "`seconds` of an annotator"),
        (["--annotator", "http://127.0.0.1:1/v1"], "`model` of an endpoint"),
        (["--annotator", "missing.jsonl"], "missing.jsonl"),
        (["--annotator", "a.jsonl", "b/a.jsonl"], "two annotators or baselines are named a.jsonl"),
        (["--annotator", "nowhere:label"], "cannot load"),
        (["--baseline", "gold"], "a baseline is"),
        (["--baseline", "a.jsonl(checked=true)"], "has no price"),
        (["--baseline", "few.jsonl"], "no predictions for"),
        (["--baseline", "empty.jsonl"], "has no mentions"),
    ],
)
def test_mistakes_exit_2(without_samples, tmp_path, monkeypatch, capsys, flags, cause):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.jsonl")
    write(tmp_path / "few.jsonl", CORPUS.documents[:2])
    write(tmp_path / "empty.jsonl", clusters=lambda _: [])
    assert main(["al", "--domain", "sample-quiz", *flags, "--dry-run"]) == 2
    assert cause in capsys.readouterr().err


def test_a_file_is_its_contents(tmp_path):
    def identities(path):
        keys = {"domains": "sample-quiz", "strategies": "random", "seeds": 1, "ceiling": False}
        spec = ActiveSpec.model_validate(keys | {"annotator": ["gold", path], "baselines": path})
        return {cell.description.identity for cell in plan_active(spec).cells}

    (tmp_path / "b").mkdir()
    first = identities(str(write(tmp_path / "a.jsonl")))
    assert len(first) == 3 and identities(str(write(tmp_path / "b" / "a.jsonl"))) == first
    assert (
        len(identities(str(write(tmp_path / "a.jsonl", clusters=lambda d: d.clusters))) & first)
        == 1
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_the_exported_parts_are_a_sweep_s(tmp_path, seed):
    split, dev = CORPUS.split(seed), CORPUS.split(seed, "dev").evaluation
    for part, documents in {"pool": split.pool, "test": split.evaluation, "dev": dev}.items():
        flags = ["--part", part, "--seed", str(seed), "--output", str(tmp_path / f"{part}.jsonl")]
        assert main(["corpus", "convert", "sample-quiz", "--to", "jsonlines", *flags]) == 0
        assert [*read_documents(tmp_path / f"{part}.jsonl")] == [*documents]


@pytest.mark.slow
def test_people_programs_and_baselines_in_one_report(
    new_home, small_model, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    write(tmp_path / "halved.jsonl")
    (tmp_path / "own_system.py").write_text("def first(texts):\n return [[[(0, 0)]]] * len(texts)")
    with endpoint() as mock, without_ray(), without_pictures():
        annotators = ["halved.jsonl", "halved.jsonl(checked=true)", f"{mock.url}(model=tiny)"]
        keys = {"domains": "sample-quiz", "strategies": "random-passages", "k": 200, "m": "all"}
        keys |= {"hours": 0.2, "seeds": 2, "pool_documents": 6, "fine_tuning": "threshold"}
        keys |= {"annotator": ["gold", *annotators], "ceiling": False, "log_models": False}
        keys |= {"baselines": ["halved.jsonl", "own_system:first"], "model": str(small_model)}
        (tmp_path / "who.yaml").write_text(json.dumps(keys))
        assert main(["al", "who.yaml"]) == 0
    printed, table = capsys.readouterr(), sweep_table("who")
    assert f"will be sent to {mock.url}" in printed.err and "baseline halved.jsonl" in printed.out
    sent = [request["messages"][-1]["content"] for request in mock.requests]
    assert sent and len(sent) == len(set(sent))
    stored = str([(run.params, run.tags) for run in read_sweep("who").runs])
    assert "annotator" in stored and mock.url not in stored and "/halved" not in stored

    expected = []
    for seed, rows in table.groupby("seed"):
        counts = sum(count(d.clusters, halved(d), True) for d in CORPUS.split(seed).evaluation)
        expected.append(f1_scores(counts)["f1"])
        assert json.loads(rows.baselines.iloc[0])["halved.jsonl"] == pytest.approx(expected[-1])
    ranked = compare_at_equal_hours(table).set_index("annotator")
    assert ranked["rank"].notna().all() and 0.18 < ranked.budget.iloc[0] <= 0.2
    spans = ranked.spans
    assert spans["gold"] < spans["halved.jsonl(checked=true)"] and spans["tiny"] > 0

    passing = pd.read_csv(report_folder("who") / "tables" / "baselines.csv").groupby("baseline")
    assert passing.get_group("halved.jsonl").baseline_f1.tolist() == pytest.approx(
        [sum(expected) / 2] * 4
    )
    assert passing.get_group("own_system:first").hours_to_pass.tolist() == [0] * 4
    page = (report_folder("who") / "report.html").read_text()
    assert "Against halved.jsonl" in page and "No one set of prices" not in page
