"""A model as a project's annotator: behind an endpoint, and through files."""

import json
import re
from dataclasses import replace

import pytest

from coref.active.annotators.bracketed import write_bracketed
from coref.annotation.exchange.exporting import confirmed_passages
from coref.annotation.measuring.accuracy import keys_of, within
from coref.document import Document
from coref.formats import write_documents
from coref.metrics import count, f1_scores
from tests.endpoint import capitals, endpoint
from tests.sweeps.annotation.test_files import PASSAGES, with_gold

pytestmark = pytest.mark.slow

PLAN = *PASSAGES, "--spans", "200", "--held-out", "0.2", "--fine-tuning", "threshold"


def status(run, project):
    return json.loads(run("project", "status", project.folder, "--json").out)


def test_an_endpoint_s_answers_train_once_and_people_s_passages_score_it(
    start, pool, split, batch, answer, run, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-planted")
    (tmp_path / "rules.txt").write_text("Pets are people.")
    project = start(*PLAN, "--notes", tmp_path / "rules.txt", texts=pool)
    answer(project, with_gold(batch(project), split))
    before, first = status(run, project), project.progress()
    reserved = len(first.reserved)

    def marking(text):
        """The last two replies of the eight that would train are bad."""
        bad = {reserved + 7: f"Sure! {capitals(text)}", reserved + 8: f"[{text}"}
        return bad.get(len(server.requests), capitals(text))

    with endpoint(marking) as server:
        command = "project", "label", project.folder, "--url", server.url, "--model", "Tiny/1"
        capped = run(*command, "--passages", "8", "--max-tokens", "150")
        assert server.url in capped.err and "cap of 150" in capped.err and len(server.requests) == 2
        for _ in range(2):
            run(*command, "--passages", "8")
            assert len(server.requests) == reserved + 8
    system, *shown, _ = (message["content"] for message in server.requests[-1]["messages"])
    assert "Pets are people." in system and "Take the whole phrase" in system
    trained = [reply for reply in first.confirmed if reply.task.kind == "passage"]
    assert shown[1::2] == [
        write_bracketed(project.texts[x.document], x.task.span, x.clusters) for x in trained[:3]
    ]
    assert not any(b"planted" in x.read_bytes() for x in project.folder.rglob("*") if x.is_file())

    after, progress = status(run, project), project.progress()
    (model,) = after["model_annotators"]
    assert (model["name"], model["passages"], model["unusable"]) == ("model:tiny/1", 6, 2)
    assert after["training_labels"] == before["training_labels"] + model["labels"]
    assert (
        after["held_out"]["curve"][-1]["labels"] == after["training_labels"] > model["labels"] > 0
    )
    assert all(after[key] == before[key] for key in ("spent", "hours", "passages", "annotators"))
    assert progress.held_out == first.held_out

    counts = 0
    for task, key in keys_of(progress).items():
        names, words = {}, project.texts[task.document].words
        for n in range(task.start, task.end + 1):
            if re.fullmatch("[A-Z][a-z]+", words[n]):
                names.setdefault(words[n], []).append((n, n))
        counts += count(key, list(names.values()))
    assert model["f1"]["annotator"] == pytest.approx(f1_scores(counts)["f1"])
    assert f"its F1 is {100 * model['f1']['annotator']:.1f}, beside" in after["says"]["models"]

    labels = map(json.loads, run("project", "labels", project.folder).out.splitlines())
    assert [x["annotator"] for x in labels if x.get("model_labelled")] == ["model:tiny/1"] * 6
    people = confirmed_passages(project.folder)
    exported = run("project", "export", project.folder)
    assert exported.out == write_documents(people, "jsonlines") and "labelled: 6" in exported.err
    assert sum(len(x.words) for x in people) == sum(len(x.task.words) for x in first.confirmed)
    assert len(run("project", "export", project.folder, "--model-labelled").out) > len(exported.out)


def test_a_failing_endpoint_loses_no_answer_and_a_model_alone_measures_nothing(start, pool, run):
    project = start(*PLAN, "--strategy", "ment-ent", texts=pool)
    command = "project", "label", project.folder, "--model", "tiny", "--passages", "2", "--url"
    reserved = len(project.progress().reserved)
    with endpoint(lambda text: (401, {}, {}) if len(server.requests) == 3 else text) as server:
        refused = run(*command, server.url, code=2).err
        assert "OPENAI_API_KEY" in refused and "2 answers" in refused
        run(*command, server.url)
    found = status(run, project)
    assert len(server.requests) == reserved + 2 + 1
    assert (found["held_out"], found["model_annotators"][0]["f1"]) == (None, None)
    assert "looks like" in run(*command, "localhost", code=2).err


def test_a_program_answers_in_brackets_and_people_review_its_oddest_passage_first(
    start, pool, split, batch, answer, run
):
    project = start(*PLAN, texts=pool)
    lines = batch(project, "--annotator", "model:mine", "--most", "5")
    assert all("Take the whole phrase" in line["guidelines"] for line in lines)
    *usual, odd, bad = (line for line in lines if line["task"] == "passage")
    for line in usual:
        text = next(text for text in project.texts if text.id == line["document"])
        clusters = [[tuple(x["span"]) for x in own] for own in line["clusters"]]
        line["bracketed"] = write_bracketed(text, line["span"], clusters)
    odd["bracketed"], bad["bracketed"] = f"[{odd['to_bracket']}]1", "Something else."
    assert "differs from" in answer(project, [bad | {"annotator": "ann"}], code=2).err
    assert "not trained on: 1" in answer(project, lines).err
    assert "stored 0" in answer(project, lines).out
    assert len(project.progress().model_labelled) == 4 and not project.progress().spent.labels

    reviews = batch(project, "--review", "--annotator", "ann", "--most", "2")
    assert [[x["span"] for x in own] for own in reviews[0]["clusters"]] == [[odd["span"]]]
    others = [x for x in batch(project, "--review") if x["task"] == "passage"]
    assert len(others) == 2 and not any(x["words"] == y["words"] for x in others for y in reviews)
    answer(project, [*with_gold(reviews[:1], split), reviews[1] | {"answer": "skip"}])
    answer(project, [others[0] | {"answer": "confirmed"}])
    progress, found = project.progress(), status(run, project)
    assert (found["to_review"], found["model_annotators"][0]["reviewed"]) == (1, 3)
    assert len(progress.answers.passages) == 3 and found["agreement"] is None
    assert tuple(odd["span"]) not in [label.span for label in progress.answers.labels]

    discarding = "project", "discard", project.folder, "--annotator"
    assert "annotators: model:mine" in run(*discarding, "ann", code=2).err
    run(*discarding, "model:mine")
    assert len(project.progress().answers.passages) == 2
    run(*discarding, "model:mine", "--restore")
    assert project.progress().answers == progress.answers


@pytest.mark.parametrize("name", ["ann", "model:other"])
def test_whole_documents_come_in_however_they_are_named_and_divided(
    start, pool, split, run, tmp_path, name
):
    def divided(number, document):
        """Its first word becomes two, and all its sentences one."""
        word, *rest = document.words
        moved = [[(a + (a > 0), b + 1) for a, b in own] for own in document.clusters]
        return Document(f"x{number}", [[word[:1], word[1:], *rest]], clusters=moved)

    project, path = start(*PLAN, texts=pool), tmp_path / "elsewhere.jsonlines"
    documents = [d if len(d.words[0]) < 2 else divided(n, d) for n, d in enumerate(split.pool)]
    stranger = replace(documents[0], id="new", sentences=[["Hi"]], speakers=(), clusters=())
    command = "project", "answers", project.folder, path, "--documents"
    path.write_text(write_documents([*documents, stranger], "jsonlines"))
    assert "--annotator" in run(*command, code=2).err
    assert "new: the project has no such text" in run(*command, "--annotator", name, code=2).err
    assert not project.progress().counted and documents != list(split.pool)
    path.write_text(write_documents(documents, "jsonlines"))
    run(*command, "--annotator", name)
    assert "stored 0" in run(*command, "--annotator", name).out
    progress = project.progress()
    trained = [d for n, d in enumerate(split.pool) if n not in progress.held_out_documents]
    exported = confirmed_passages(project.folder, "training", with_models=True)
    assert [x.clusters for x in exported] == [x.clusters for x in trained] != []
    gold = {t: {*within(t, split.pool[t.document].clusters)[0]} for t in progress.reserved}
    assert {t: {*key} for t, key in keys_of(progress).items()} == (gold if name == "ann" else {})
