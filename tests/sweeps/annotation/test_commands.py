import json
import shlex

import pytest

import coref
from coref.annotation.backlog import Backlog
from coref.annotation.project import Project
from coref.annotation.storage.folder import read_manifest, read_models, read_notes
from coref.models.migrations import REPLACED
from coref.models.store import read_model
from coref.settings import AnnotationCosts, FineTuning, TrialSettings

pytestmark = pytest.mark.slow


def lines(output):
    return [json.loads(line) for line in output.out.splitlines()]


def test_batches_go_out_and_answers_come_in(start, notes, run, answer, tmp_path):
    project = start()
    batch = lines(run("project", "batch", project.folder))
    for line in batch:
        assert (notes / line["document"]).read_text()[slice(*line["characters"])] == line["words"]
        assert line["text"].startswith(line["context"][0][:5], max(0, line["characters"][0] - 200))
    linked = next(line for line in reversed(batch) if line["suggestions"])
    link = {
        "answer": "linked",
        "antecedent": {"characters": linked["suggestions"][0]["characters"]},
    }
    answers = [line | (link if line is linked else {"answer": "not-mention"}) for line in batch]
    assert "stored 2 answers" in answer(project, answers[3:]).out
    assert lines(run("project", "batch", project.folder)) == batch[:3]
    assert "stored 3 answers, and had 2" in answer(project, answers).out
    labels = lines(run("project", "labels", project.folder))
    assert [x["antecedent"] for x in labels if x["antecedent"]] == linked["suggestions"][:1]
    assert [(x.document, *x.span) for x in project.progress().answers.labels] == list(
        project.progress().cycles[0].batch.queries
    )

    answer(
        project,
        [x | {"answer": "first-mention"} for x in lines(run("project", "batch", project.folder))],
    )
    assert not run("project", "batch", project.folder).out
    run("annotate", project.folder, "--spans", "12", "--no-page")
    assert len(lines(run("project", "batch", project.folder))) == 2
    run("project", "model", project.folder, "--output", tmp_path / "adapted")
    predicted = lines(run("predict", notes, "--model", tmp_path / "adapted"))
    assert len(predicted) == 5
    assert lines(run("predict", notes, "--model", project.folder)) == predicted
    (result,) = coref.load(project.folder).predict([predicted[0]["text"]], singletons=True)
    assert sum(map(len, result.clusters)) == sum(map(len, predicted[0]["clusters"]))


def test_a_changed_source_is_detected(start, notes, run, answer):
    project = start()
    first = lines(run("project", "batch", project.folder))[0]
    answer(project, [first | {"answer": "first-mention"}])
    (notes / "new.txt").write_text("More text.")
    assert "new.txt" in run("annotate", project.folder, "--no-page").err
    (notes / first["document"]).write_text("Something else.")
    (notes / "unreadable.txt").write_bytes(b"PK\x03\x04")
    assert run("annotate", project.folder, "--no-page", "--spans", "99", code=2)
    assert project.manifest.settings.spans == 10
    assert first["document"] in run("annotate", project.folder, "--no-page", code=2).err
    run("annotate", project.folder, "--no-page", "--ignore-changes")
    exported = run("project", "labels", project.folder)
    assert "changed" in exported.err and lines(exported)[0]["words"] == first["words"]


def test_a_project_is_neither_changed_nor_written_over_by_mistake(start, notes, run):
    project = start()
    assert "another --k" in run("annotate", project.folder, "--k", "6", "--no-page", code=2).err
    for folder, message in ((notes / "in", "among its texts"), (notes.parent, "empty folder")):
        assert message in run("annotate", notes, "--project", folder, "--no-page", code=2).err
    (project.folder / "journal.jsonl").write_text("nonsense\n")
    assert "line 1 is damaged" in run("project", "labels", project.folder, code=2).err


def test_hours_alone_start_the_plan_that_the_advised_command_starts(
    notes, run, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    question = notes, "--hours", "50", "--entities", "people"
    advice = json.loads(run("recommend", *question, "--json").out)
    run(*shlex.split(advice["command"])[1:], "--project", "commanded", "--no-page")
    for _ in range(2):
        run("annotate", *question, "--no-page")
    alone, commanded = (tmp_path / name for name in ("my notes-labels", "commanded"))
    assert read_manifest(alone).settings == read_manifest(commanded).settings
    assert read_manifest(alone).settings.hours == advice["hours"] < 50
    assert len({(each / "source.safetensors").read_bytes() for each in (alone, commanded)}) == 1
    assert "cannot fill" in run("annotate", alone, "--hours", "50", "--no-page").err
    assert read_manifest(alone).settings.hours == 50


def test_a_project_without_its_page_has_the_advised_plan_and_measures(notes, run, tmp_path):
    advice = json.loads(run("recommend", notes, "--json").out)
    run("annotate", notes, "--project", tmp_path / "plain", "--no-page")
    manifest = read_manifest(tmp_path / "plain")
    assert (manifest.settings.strategy, manifest.held_out) == (advice["strategy"], 0.2)


def test_measured_times_replace_the_default_costs(start, run, answer):
    project = start("--k", "25", "--spans", "25")
    question = (
        "recommend",
        "mudoco",
        *("--without", "whole-doc", "passages", "random-passages"),
        "--json",
        "--costs-from",
        project.folder,
    )
    assert "timed answers" in run(*question, code=2).err
    batch = lines(run("project", "batch", project.folder))
    answer(project, [line | {"answer": "first-mention", "seconds": 12} for line in batch])
    advice = json.loads(run(*question).out)
    assert 0 < advice["hours"] == pytest.approx(advice["spans"] * 12 / 3600, abs=0.01)


def test_a_lowered_budget_closes_the_open_batch(start, run, answer):
    project = start()
    run("annotate", project.folder, "--spans", "2", "--no-page")
    batch = lines(run("project", "batch", project.folder))
    answer(project, [line | {"answer": "first-mention"} for line in batch])
    assert len(batch) == 2 and Backlog(project.advance()).is_closed
    run("annotate", project.folder, "--spans", "1", "--no-page")
    assert "2 labels; the budget of 1 is spent" in run("project", "status", project.folder).out


def test_whole_documents_go_out_as_passages_and_take_no_single_mentions(start, batch, answer):
    project = start("--strategy", "whole-doc")
    (first,) = batch(project)
    assert (first["task"], first["span"][0]) == ("passage", 0)
    mention = {"document": first["document"], "span": [0, 0], "answer": "first-mention"}
    refused = answer(project, [mention, mention | {"answer": "end"}], code=2).err
    assert "line 1: no batch has asked" in refused and "line 2: answer: Input should be" in refused


def test_a_single_file_can_move(start, notes, run, answer):
    file = next(notes.iterdir())
    project = start(texts=file)
    first = lines(run("project", "batch", project.folder))[0]
    answer(project, [first | {"answer": "skip"}])
    moved = file.rename(notes.parent / "moved.txt")
    assert "went missing" in run("annotate", project.folder, "--no-page", code=2).err
    run("annotate", moved, "--project", project.folder, "--no-page")
    assert first["document"] == file.name


def test_a_new_project_learns_by_head(start):
    assert start().manifest.settings.fine_tuning.method == "head"


def test_default_fits_the_guidelines(start, run):
    project = start("--model", "default", "--entities", "people")
    assert read_models(project.folder, project.manifest)[""] == read_model("general-characters")
    run("annotate", project.folder, "--model", "declared", "--no-page")


@pytest.mark.parametrize("name", ["general", "ontogum-icoref"])
def test_a_project_goes_on_from_its_copy_of_a_model_that_is_no_longer_shipped(
    start, run, small_model, monkeypatch, name
):
    """The small model stands in for the weights that were released under the name."""
    project, former = start(), read_model(small_model)
    monkeypatch.setitem(REPLACED, former.fingerprint, name)
    for flag in (name, "default"):
        run("annotate", project.folder, "--model", flag, "--no-page")
    assert read_models(project.folder, project.manifest)[""] == former
    refused = run("annotate", project.folder, "--model", "characters", "--no-page", code=2)
    assert "another --model" in refused.err


def test_a_project_keeps_its_recipe(start, run):
    project = start("--fine-tuning", "threshold")
    run("annotate", project.folder, "--no-page")
    assert project.manifest.settings.fine_tuning.method == "threshold"
    refused = run("annotate", project.folder, "--fine-tuning", "adapt", "--no-page", code=2)
    assert "another --fine-tuning" in refused.err


def test_hints_follow_a_recipe_that_moves_the_span_scorer(start, run, answer):
    project = start("--fine-tuning", "gradient(epochs=3, learning_rate=0.02)")
    batch = lines(run("project", "batch", project.folder))
    answer(project, [line | {"answer": "first-mention"} for line in batch])
    progress = project.advance()
    (clusters,) = project.assistant.loop(progress).model.predict(project.texts[:1])
    assert project.assistant.clusters(progress, 0) == clusters


def test_the_advised_command_starts_exactly_that_plan(notes, run, tmp_path, small_model):
    folder, rules = tmp_path / "project", tmp_path / "rules.txt"
    rules.write_text("Dates are no mentions.")
    plan = ["--model", small_model, "--fine-tuning", "threshold", "--strategy", "passages"]
    plan += ["--k", "7", "--m", "all", "--growth", "0.5", "--hours", "30"]
    plan += ["--no-singletons", "--entities", "people", "--mention-seconds", "9"]
    command = "annotate", notes, "--project", folder, "--no-page", *plan
    assert "cannot fill this budget" in run(*command, "--notes", rules).err
    manifest = Project(folder).manifest
    assert manifest.settings == TrialSettings(
        **{"strategy": "passages", "k": 7, "m": None, "growth": 0.5, "hours": 30},
        fine_tuning=FineTuning(method="threshold"),
        costs=AnnotationCosts(mention_seconds=9),
    )
    assert (manifest.singletons, manifest.entities, manifest.held_out) == (False, "people", 0.2)
    journal = (folder / "journal.jsonl").read_text()
    run(*command)
    assert (folder / "journal.jsonl").read_text() == journal
    assert read_notes(folder) == "Dates are no mentions."


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--hours", "1", "--spans", "5"], "not both"),
        (["--held-out", "20"], "share from 0 to 0.5"),
        (["--probe", "missing.conll"], "does not exist"),
        (["--host", "0.0.0.0"], "COREFSWEEP_API_TOKEN"),
    ],
)
def test_a_bad_flag_leaves_no_project(notes, run, tmp_path, flags, message, monkeypatch):
    monkeypatch.delenv("COREFSWEEP_API_TOKEN", raising=False)
    flags = [*flags, "--project", tmp_path / "new", "--port", "0"]
    assert message in run("annotate", notes, *flags, code=2).err
    assert not (tmp_path / "new").exists()


def test_a_model_is_written_over_no_other_kind_of_file(start, run, tmp_path):
    project, thesis = start(), tmp_path / "thesis.txt"
    thesis.write_text("Years of work.")
    command = "project", "model", project.folder, "--output"
    assert "is not a model" in run(*command, thesis, code=2).err
    assert thesis.read_text() == "Years of work."
    for _ in range(2):
        assert "no labels" in run(*command, tmp_path / "model").err


def test_the_labels_choose_among_sources(start, batch, answer):
    project = start(
        "--model", "auto", "--strategy", "random-passages", "--k", "30", "--spans", "99"
    )
    assert project.progress().cycles[-1].batch.source == "general"
    people = {"he", "his", "him", "she", "her"}
    lines = batch(project)
    for line in lines:
        words = next(text.words for text in project.texts if text.id == line["document"])
        places = (
            n for n in range(line["span"][0], line["span"][1] + 1) if words[n].lower() in people
        )
        line |= {"answer": "confirmed", "clusters": [[{"span": [n, n]}] for n in places]}
    answer(project, lines)
    assert project.assistant.loop(project.progress()).source != "general"
