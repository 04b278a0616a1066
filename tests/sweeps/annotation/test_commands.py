import json

import numpy as np
import pytest

from analysis import recommend
from coref.annotation.events import Reply
from coref.annotation.project import Project
from coref.annotation.timing import measure
from coref.document import Text
from sweeps.cli.app import main


@pytest.fixture
def run(capsys):
    def run(*arguments, code=0):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == code
        return capsys.readouterr()

    return run


def lines(output):
    return [json.loads(line) for line in output.out.splitlines()]


def answer(run, project, records, code=0):
    path = project.folder.parent / "answers.jsonl"
    path.write_text("".join(json.dumps(record) + "\r\n" for record in records), "utf-8-sig")
    return run("project", "answers", project.folder, path, code=code)


def test_batches_go_out_and_answers_come_in(start, notes, run, tmp_path):
    project = start()
    batch = lines(run("project", "batch", project.folder))
    for line in batch:
        assert (notes / line["document"]).read_text()[slice(*line["characters"])] == line["words"]
    linked = next(line for line in reversed(batch) if line["suggestions"])
    link = {
        "answer": "linked",
        "antecedent": {"characters": linked["suggestions"][0]["characters"]},
    }
    answers = [line | (link if line is linked else {"answer": "not-mention"}) for line in batch]
    assert "stored 2 answers" in answer(run, project, answers[3:]).out
    assert lines(run("project", "batch", project.folder)) == batch[:3]
    assert "stored 3 answers, and had 2" in answer(run, project, answers).out
    labels = lines(run("project", "labels", project.folder))
    assert [x["antecedent"] for x in labels if x["antecedent"]] == linked["suggestions"][:1]
    assert [(x.document, *x.span) for x in project.progress().labels()] == list(
        project.progress().cycles[0].batch.queries
    )

    answer(
        run,
        project,
        [x | {"answer": "first-mention"} for x in lines(run("project", "batch", project.folder))],
    )
    assert not run("project", "batch", project.folder).out
    run("annotate", project.folder, "--spans", "12", "--no-page")
    assert len(lines(run("project", "batch", project.folder))) == 2
    run("project", "model", project.folder, "--output", tmp_path / "adapted")
    assert len(lines(run("predict", notes, "--model", tmp_path / "adapted"))) == 5


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"answer": "yes"}, "answer"),
        ({"document": "other.txt"}, "no document"),
        ({"characters": [2, 3]}, "whole words"),
        ({"span": [0, 200]}, "different words"),
        ({"answer": "linked", "antecedent": {"span": [0, 10**6]}}, "not a span"),
    ],
)
def test_one_bad_line_stores_nothing(start, run, fault, message):
    project = start()
    good, bad = (x | {"answer": "skip"} for x in lines(run("project", "batch", project.folder))[:2])
    error = answer(run, project, [good, bad | fault], code=2).err
    assert "line 2" in error and message in error
    assert (
        "answered otherwise"
        in answer(run, project, [good, good | {"answer": "not-mention"}], 2).err
    )
    assert not project.progress().replies


def test_a_changed_source_is_detected(start, notes, run):
    project = start()
    first = lines(run("project", "batch", project.folder))[0]
    answer(run, project, [first | {"answer": "first-mention"}])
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


def test_the_settings_are_the_recommender_s_by_default(notes, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "warning" not in run("annotate", notes, "--no-page").err
    settings = Project(tmp_path / "my notes-labels").manifest.settings
    advice = recommend(
        [path.read_text() for path in sorted(notes.iterdir())], without=["whole-doc"]
    )
    assert (settings.strategy, settings.k, settings.m or "all") == (
        advice.strategy,
        advice.k,
        advice.m,
    )


def test_time_is_divided_between_labelling_and_reading():
    random, text = np.random.default_rng(0), Text("d", [["w"] * 20_000])
    steps = random.integers(0, 150, 200)
    replies = [
        Reply(
            document=0, span=(place, place), answer="skip", seconds=9 + 0.2 * step + random.normal()
        )
        for step, place in zip(steps.tolist(), (steps.cumsum() - 1).tolist(), strict=True)
    ]
    lunch = replies[0].model_copy(update={"seconds": 3000})
    timing = measure([*replies, lunch], [text])
    assert (timing.label_seconds, timing.word_seconds) == pytest.approx((9, 0.2), rel=0.05)
    assert timing.answers == 200
    assert measure(replies[:5], [text]) is None


def test_measured_times_replace_the_default_costs(start, run):
    project = start("--k", "25", "--spans", "25")
    question = (
        "recommend",
        "litbank",
        "--without",
        "whole-doc",
        "--json",
        "--costs-from",
        project.folder,
    )
    assert "timed answers" in run(*question, code=2).err
    batch = lines(run("project", "batch", project.folder))
    answer(run, project, [line | {"answer": "first-mention", "seconds": 12} for line in batch])
    assert json.loads(run(*question).out)["hours"] == pytest.approx(300 * 12 / 3600, abs=0.01)


def test_a_lowered_budget_closes_the_open_batch(start, run):
    project = start()
    run("annotate", project.folder, "--spans", "2", "--no-page")
    batch = lines(run("project", "batch", project.folder))
    answer(run, project, [line | {"answer": "first-mention"} for line in batch])
    assert len(batch) == 2 and project.advance().is_finished


def test_a_document_can_be_ended_after_the_mention_that_fills_the_batch(start, run):
    project = start("--strategy", "whole-doc", "--k", "2")
    name = lines(run("project", "batch", project.folder))[0]["document"]
    marks = [{"document": name, "span": [n, n], "answer": "first-mention"} for n in (0, 4)]
    answer(run, project, [*marks, {"document": name, "answer": "end"}])
    assert name not in [line["document"] for line in lines(run("project", "batch", project.folder))]


def test_a_single_file_can_move(start, notes, run):
    file = next(notes.iterdir())
    project = start(texts=file)
    first = lines(run("project", "batch", project.folder))[0]
    answer(run, project, [first | {"answer": "skip"}])
    moved = file.rename(notes.parent / "moved.txt")
    assert "went missing" in run("annotate", project.folder, "--no-page", code=2).err
    run("annotate", moved, "--project", project.folder, "--no-page")
    assert first["document"] == file.name


@pytest.mark.parametrize(
    "strategy", ["passages", "random-passages", "mentions-only", "ment-ent(correct=true)"]
)
def test_a_question_that_the_page_cannot_ask_is_refused(notes, run, tmp_path, strategy):
    flags = ("--project", tmp_path / "new", "--strategy", strategy, "--no-page")
    assert f"{strategy} asks for" in run("annotate", notes, *flags, code=2).err
    assert not (tmp_path / "new").exists()


def test_a_new_project_learns_by_head(start):
    assert start().manifest.settings.fine_tuning.method == "head"


def test_a_project_keeps_its_recipe(start, run):
    project = start("--fine-tuning", "threshold")
    run("annotate", project.folder, "--no-page")
    assert project.manifest.settings.fine_tuning.method == "threshold"
    refused = run("annotate", project.folder, "--fine-tuning", "adapt", "--no-page", code=2)
    assert "another --fine-tuning" in refused.err


def test_hints_follow_a_recipe_that_moves_the_span_scorer(start, run):
    project = start("--fine-tuning", "gradient(epochs=3, learning_rate=0.02)")
    batch = lines(run("project", "batch", project.folder))
    answer(run, project, [line | {"answer": "first-mention"} for line in batch])
    progress = project.advance()
    (clusters,) = project.assistant.model(progress).predict(project.texts[:1])
    assert set(project.assistant.mentions(progress, 0)) == {m for c in clusters for m in c}
