"""A model file, an evidence file and labelling projects that the first release wrote."""

import json
from pathlib import Path

import pytest

from coref.annotation.folder import read_manifest
from coref.metrics import count, f1_scores
from coref.models.store import read_model

SMALL = "small.safetensors"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def agreement(now, then):
    """CoNLL F1 between two predictions. Another CPU may round a near tie the other way."""

    def clusters(document):
        return [tuple(map(tuple, cluster)) for cluster in document["clusters"]]

    pairs = zip(lines(now), lines(Path("printed", then).read_text()), strict=True)
    return f1_scores(sum(count(clusters(old), clusters(new)) for new, old in pairs))["f1"]


def test_a_model_predicts_what_it_did(stored, run):
    predicted = run("predict", "sample-quiz", "--model", "small.safetensors")
    assert agreement(predicted, "small.jsonl") > 0.99


def test_evidence_gives_the_advice_that_it_gave(stored, run):
    assert "finished" in run("evidence", "list")
    then = json.loads(Path("printed/advice.json").read_text())
    now = json.loads(run("recommend", "sample-quiz", "--spans", "40", "--json"))
    assert then.keys() <= now.keys()
    for key in ("domain", "strategy", "k", "m", "confidence"):
        assert now[key] == then[key]
    assert now["expected_gain"] == pytest.approx(then["expected_gain"], abs=0.005)


@pytest.mark.parametrize("project", ["spans", "documents"])
def test_a_project_opens_whole_and_goes_on(stored, run, project):
    def printed(name):
        return lines(Path("printed", f"{project}-{name}.jsonl").read_text())

    def places(batch):
        keys = printed("batch")[0].keys() - {"suggestions"}
        return [{key: line[key] for key in keys} for line in batch]

    assert lines(run("project", "labels", project)) == printed("labels")
    batch = lines(run("project", "batch", project))
    assert places(batch) == places(printed("batch"))
    run("project", "model", project, "--output", "adapted.safetensors")
    assert read_model("adapted.safetensors").origin.parent == read_model(SMALL).fingerprint

    answer = "not-mention" if project == "spans" else "end"
    answers = (json.dumps(line | {"answer": answer}) for line in batch)
    Path("answers.jsonl").write_text("\n".join(answers))
    run("project", "answers", project, "answers.jsonl")
    run("annotate", "notes", "--project", project, "--spans", "30", "--no-page")
    assert lines(run("project", "batch", project))
    settings = read_manifest(Path(project)).settings
    assert (settings.spans, settings.fine_tuning.method) == (30, "adapt")
