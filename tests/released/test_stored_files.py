"""Model files, evidence and labelling projects that earlier releases wrote."""

import json
from itertools import product
from pathlib import Path

import pytest

from coref.active.evaluator import Evaluator
from coref.annotation.project import Project
from coref.annotation.storage.folder import read_manifest
from coref.corpora import load_corpus
from coref.metrics import count, f1_scores
from coref.models.migrations import RELEASED_MODELS
from coref.models.sources import trained_documents
from coref.models.store import read_model
from tests.released.make_fixtures import PASSAGE_PROJECTS, RELEASES

pytestmark = pytest.mark.slow

FIRST, SECOND = RELEASES
SMALL = "small.safetensors"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda number: round(float(number), 6))


def agreement(now, then):
    """CoNLL F1 between two predictions. Another CPU may round a near tie the other way."""

    def clusters(document):
        return [tuple(map(tuple, cluster)) for cluster in document["clusters"]]

    pairs = zip(lines(now), lines(Path("printed", then).read_text()), strict=True)
    return f1_scores(sum(count(clusters(old), clusters(new)) for new, old in pairs))["f1"]


def test_a_copy_of_the_first_default_scores_what_it_did_and_knows_its_texts(released_model):
    saved = read_model(released_model)
    assert RELEASED_MODELS[saved.fingerprint] == "ontogum-icoref"
    assert trained_documents(saved) == trained_documents(read_model("ontonotes-rules"))
    evaluator = Evaluator(load_corpus("sample-dialogue").documents[:4], singletons=False)
    assert evaluator.evaluate(saved.load()).scores["f1"] > 0.55


@pytest.mark.parametrize("release", RELEASES)
def test_a_model_predicts_what_it_did(stored, run):
    predicted = run("predict", "sample-quiz", "--model", "small.safetensors")
    assert agreement(predicted, "small.jsonl") > 0.99


@pytest.mark.parametrize(("release", "sweep"), [(FIRST, "finished"), (SECOND, "sample-quiz")])
def test_evidence_gives_the_advice_that_it_gave(stored, run, sweep):
    (row,) = (row for row in run("evidence", "list").splitlines() if row.startswith(sweep))
    assert "fine_tuning adapt, of the earlier method 1" in row
    then = json.loads(Path("printed/advice.json").read_text())
    now = json.loads(run("recommend", "sample-quiz", "--spans", "40", "--json"))
    assert then.keys() - {"pilot"} <= now.keys()
    for key in ("domain", "strategy", "k", "m", "confidence"):
        assert now[key] == then[key]
    assert now["expected_gain"] == pytest.approx(then["expected_gain"], abs=0.005)


@pytest.mark.parametrize(
    ("release", "project"),
    [*product(RELEASES, ["spans"]), *product([SECOND], PASSAGE_PROJECTS)],
)
def test_a_project_opens_whole_and_goes_on(stored, run, release, project):
    def printed(name):
        return lines(Path("printed", f"{project}-{name}.jsonl").read_text())

    def places(batch):
        keys = printed("batch")[0].keys() - {"suggestions", "clusters", "text", "text_start"}
        return [{key: line[key] for key in keys} for line in batch]

    assert lines(run("project", "labels", project)) == printed("labels")
    if release == SECOND:
        then = json.loads(Path("printed", f"{project}-status.json").read_text())
        now = json.loads(run("project", "status", project, "--json"))
        for key in then.keys() - {"says", "next"}:
            assert rounded(now[key]) == rounded(then[key]), key
    batch = lines(run("project", "batch", project))
    assert places(batch) == places(printed("batch"))
    run("project", "model", project, "--output", "adapted.safetensors")
    assert read_model("adapted.safetensors").origin.parent == read_model(SMALL).fingerprint

    answer = "not-mention" if project == "spans" else "confirmed"
    answers = (json.dumps(line | {"answer": answer}) for line in batch)
    Path("answers.jsonl").write_text("\n".join(answers))
    run("project", "answers", project, "answers.jsonl")
    run("annotate", project, "--spans", "300", "--no-page")
    assert lines(run("project", "batch", project))
    settings = read_manifest(Path(project)).settings
    recipe = "adapt" if release == FIRST else "head"
    assert (settings.spans, settings.fine_tuning.method) == (300, recipe)


@pytest.mark.parametrize("release", RELEASES)
def test_a_project_s_marks_become_passages_and_it_reads_on_from_the_last(stored, run, release):
    marks = lines(Path("printed/documents-labels.jsonl").read_text())
    journal = Path("documents/journal.jsonl").read_bytes()
    passages = lines(run("project", "labels", "documents"))
    assert [(x["span"], x["cycle"]) for x in passages] == [([0, 10], 1), ([11, 16], 2)]
    assert Path("documents/journal-with-marks.jsonl").read_bytes() == journal
    progress = Project(Path("documents")).progress()
    assert [(x.span, x.antecedent) for x in progress.answers.labels] == [
        (tuple(x["span"]), x["antecedent"] and tuple(x["antecedent"]["span"])) for x in marks
    ]
    assert (progress.setup.held_out, progress.setup.overlap) == (0, 0.1 * (release == SECOND))
    if release == SECOND:
        then = json.loads(Path("printed/documents-status.json").read_text())
        now = json.loads(run("project", "status", "documents", "--json"))
        for key in then.keys() - {"says", "next", "passages", "annotators"}:
            assert rounded(now[key]) == rounded(then[key]), key

    (rest,) = lines(run("project", "batch", "documents"))
    assert (rest["document"], rest["span"][0]) == (marks[0]["document"], 17)
    Path("answers.jsonl").write_text(json.dumps(rest | {"answer": "confirmed"}))
    run("project", "answers", "documents", "answers.jsonl")
    (document,) = lines(run("project", "export", "documents"))
    assert [[0, 1], [2, 3], [16, 17]] in [cluster[:3] for cluster in document["clusters"]]
    run("annotate", "documents", "--spans", "300", "--no-page")
    assert lines(run("project", "batch", "documents"))
