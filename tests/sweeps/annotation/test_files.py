"""Passages that go out and come in as files, probes, and what a project exports."""

import json
import re

import pytest

from coref.annotation.backlog import Backlog
from coref.annotation.exchange.exporting import confirmed_passages
from coref.corpora import load_corpus
from coref.formats import write_documents

PASSAGES = "--strategy", "random-passages(words=30)", "--k", "12", "--m", "all", "--spans", "60"


def with_gold(lines, split):
    documents = {document.id: document for document in split.pool}
    for line in lines:
        start, end = line["span"]
        clusters = documents[line["document"]].clusters
        inside = [[{"span": s} for s in c if start <= s[0] <= end] for c in clusters]
        yield line | {"answer": "confirmed", "clusters": inside, "seconds": 100}


def test_passages_come_back_whole_in_part_and_in_any_order(start, batch, answer, notes, run):
    project = start(*PASSAGES, "--k", "30")
    first, *middle, last = batch(project)
    for line in (first, last):
        begin, end = (place - line["text_start"] for place in line["characters"])
        assert line["text"][begin:end] == line["words"]
        assert line["text"] in (notes / line["document"]).read_text()
    done = answer(project, [last | {"answer": "confirmed"}, *middle, first | {"answer": "skip"}])
    assert "stored 2 answers" in done.out and f"stay open: {len(middle)}" in done.err
    (reply,) = project.progress().confirmed
    assert reply.clusters == tuple(tuple(tuple(m["span"]) for m in c) for c in last["clusters"])
    assert len(project.progress().answers.passages) == 1

    labels = map(json.loads, run("project", "labels", project.folder).out.splitlines())
    assert "stored 0 answers, and had 2" in answer(project, labels).out
    emptied = [last | {"answer": "confirmed", "clusters": []}]
    assert "--replace" in answer(project, emptied, code=2).err
    answer(project, emptied, "--replace")
    assert not project.progress().answers.labels


def test_every_bad_line_is_named_and_nothing_is_stored(start, batch, answer):
    project = start(*PASSAGES)
    good = batch(project)[0] | {"answer": "confirmed", "clusters": []}
    place = good["span"][0]
    faults = {
        "Input should be": {"answer": "yes"},
        "no document": {"document": "other.txt"},
        "whole words": {"characters": [2, 3]},
        "different words": {"span": [0, 200]},
        "`confirmed`": {"answer": "first-mention"},
        "given twice": {"clusters": [[{"span": [place, place]}]] * 2},
        "not a span": {"clusters": [[{"span": [place, 10**6]}]], "annotator": "bo"},
        "no batch has asked": {"span": [1, 2], "characters": None},
        "otherwise earlier in the file": {"answer": "skip"},
    }
    error = answer(project, [good, *(good | fault for fault in faults.values())], code=2).err
    for number, message in enumerate(faults, 2):
        assert re.search(f"line {number}: .*{message}", error), message
    assert "line 1:" not in error and not project.progress().counted


def test_annotators_with_files_share_the_work(start, pool, split, batch, answer, run):
    project = start(*PASSAGES, "--overlap", "0.5", texts=pool)
    anns, bos = (batch(project, "--annotator", name) for name in ("Ann", "Bo"))
    assert anns and bos and anns == batch(project, "--annotator", "ann")
    assert not {line["words"] for line in anns} & {line["words"] for line in bos}
    answer(project, with_gold(anns, split))
    assert (
        f"released {len(bos)}" in run("project", "release", project.folder, "--annotator", "bo").out
    )
    (again,) = batch(project, "--annotator", "bo", "--most", "1")
    assert again["words"] == anns[0]["words"]
    answer(project, with_gold([again], split))
    found = json.loads(run("project", "status", project.folder, "--json").out)
    assert (found["agreement"]["identical"], found["agreement"]["mention_f1"]) == (1, 1)
    hours = {each["name"]: 36 * each["timed_hours"] for each in found["annotators"]}
    assert hours == pytest.approx({"ann": len(anns), "bo": 1})


def mark_in_brat(path, word):
    start = path.with_suffix(".txt").read_text().index(f" {word} ") + 1
    path.write_text(f"{path.read_text()}T999\tMention {start} {start + 4}\t{word}\n")


@pytest.mark.parametrize("to", ["brat", "webanno"])
@pytest.mark.parametrize("has_speakers", [False, True])
def test_passages_go_through_other_tools(
    start, notes, pool, run, batch, tmp_path, to, has_speakers
):
    project = start(*PASSAGES, "--k", "30", texts=pool if has_speakers else notes)
    offered, folder = batch(project, "--annotator", "ann"), tmp_path / "out"
    run("project", "batch", project.folder, "--annotator", "ann", "--to", to, "--output", folder)
    assert "DONE" in run("project", "answers", project.folder, folder, code=2).err
    if to == "brat":
        mark_in_brat(min(folder.glob("*.ann")), "DONE")
        assert "stored 1 answers" in run("project", "answers", project.folder, folder).out
    run("project", "answers", project.folder, folder, "--all-done")
    stored = map(json.loads, run("project", "labels", project.folder).out.splitlines())
    keys = "document", "span", "clusters", "annotator"
    assert sorted(json.dumps([line[key] for key in keys]) for line in stored) == sorted(
        json.dumps([line[key] for key in keys]) for line in offered
    )
    assert any(len(cluster) > 1 for line in offered for cluster in line["clusters"])


def test_spans_go_through_brat(start, run, tmp_path):
    project, folder = start("--m", "all"), tmp_path / "out"
    run("project", "batch", project.folder, "--to", "brat", "--output", folder)
    kept, deleted, linked, skipped, edited = files = sorted(folder.glob("*.ann"))
    deleted.write_text("")
    first = linked.with_suffix(".txt").read_text().index("<img")
    link = f"T2\tMention {first} {first + 1}\t<\nR1\tCoreference Arg1:T1 Arg2:T2\n"
    linked.write_text(linked.read_text() + link)
    for path in files:
        mark_in_brat(path, "SKIP" if path == skipped else "DONE")
    text = edited.with_suffix(".txt")
    text.write_text(text.read_text().replace("img", "pic"))
    assert (
        f"{edited}: its text was changed"
        in run("project", "answers", project.folder, folder, code=2).err
    )
    edited.unlink()
    run("project", "answers", project.folder, folder)
    answers = {"{3}-{0}-{1}-{2}".format(*t): e.reply for t, e in project.progress().counted.items()}
    assert [answers[path.stem].answer for path in (kept, deleted, linked, skipped)] == [
        *("first-mention", "not-mention", "linked", "skip")
    ]
    assert answers[linked.stem].antecedent == (0, 0)


def test_whole_documents_export_as_the_corpus_that_they_are(
    start, pool, split, batch, run, tmp_path
):
    flags = "--strategy", "whole-doc", "--k", "999", "--m", "all", "--spans", "999"
    project = start(*flags, "--held-out", "0", texts=pool)
    assert "no such passages" in run("project", "export", project.folder, code=2).err
    gold = {document.id: document.clusters for document in split.pool}
    lines = [
        line
        | {
            "answer": "confirmed",
            "clusters": [
                [{"span": s} for s in c if s[0] <= line["span"][1]] for c in gold[line["document"]]
            ],
        }
        for line in batch(project, "--annotator", "ann")
    ]
    assert len(lines) > len(split.pool)
    (tmp_path / "answers").write_text("\n".join(map(json.dumps, reversed(lines))))
    run("project", "answers", project.folder, tmp_path / "answers")
    run("project", "export", project.folder, "--output", tmp_path / "corpus.jsonl")
    assert load_corpus(tmp_path / "corpus.jsonl").documents == split.pool


@pytest.mark.parametrize("kind", ["itself", "project", "export", "corpus"])
def test_a_probe_trains_counts_and_is_not_asked_again(
    start, pool, split, batch, answer, run, tmp_path, kind
):
    first = start(*PASSAGES, texts=pool)
    answer(first, with_gold(batch(first), split))
    labelled, probe = [reply.task for reply in first.progress().confirmed], tmp_path / "probe.jsonl"
    labels = sum(len(c) for document in confirmed_passages(first.folder) for c in document.clusters)
    if kind == "corpus":
        probe.write_text(write_documents([split.pool[0], split.evaluation[0]], "jsonlines"))
        labelled = [labelled[0]._replace(document=0, start=0, end=len(split.pool[0].words) - 1)]
        labels = sum(map(len, (*split.pool[0].clusters, *split.evaluation[0].clusters)))
    elif kind == "export":
        run("project", "export", first.folder, "--output", probe)
    flags = ["--probe", first.folder if kind in ("itself", "project") else probe]
    flags += ["--project", first.folder if kind == "itself" else tmp_path / "second"]
    flags += ["--held-out", "0"]
    for _ in range(2):
        project = start("--k", "150", "--m", "all", "--spans", "500", *flags, texts=pool)
    progress = project.progress()
    assert progress.spent.labels == len(progress.answers.labels) == labels > 0
    loop = project.assistant.loop(progress)
    assert loop.model is not loop.learner.source
    asked = list(Backlog(progress).open_tasks())
    assert len(asked) == 150 and {task.kind for task in asked} == {"span"}
    assert not [t for t in asked for p in labelled if t.document == p.document and p.holds(t.span)]
    assert progress.ledger.plans == 1


def test_held_out_passages_measure_and_never_train(start, pool, split, batch, answer, run):
    project = start(*PASSAGES, "--k", "30", "--spans", "100", "--held-out", "0.4", texts=pool)
    while lines := batch(project):
        assert all(line["task"] == "passage" or not line["clusters"] for line in lines)
        answer(project, with_gold(lines, split))
    progress = project.progress()
    assert 30 <= sum(reply.size for reply in progress.held_out) <= 50
    trained = progress.answers.documents
    assert trained and not trained & {task.document for task in progress.reserved}
    found = json.loads(run("project", "status", project.folder, "--json").out)
    measured = found["held_out"]
    assert measured["f1_interval"][0] < measured["f1"] < measured["f1_interval"][1]
    assert measured["f1"] - measured["source_f1"] == pytest.approx(measured["gain"]) != 0
    assert measured["curve"][-1]["labels"] == len(progress.answers.labels) and found["finished"]
    assert f"F1 {100 * measured['f1']:.1f} (" in run("project", "status", project.folder).out
    assert len(confirmed_passages(project.folder, "held-out")) == measured["passages"]


def test_a_skipped_held_out_passage_is_replaced(start, pool, split, batch, answer, run):
    """The share is so small that only the fewest passages are set aside."""
    flags = "--strategy", "random-passages(words=30)", "--k", "400", "--m", "all"
    project = start(*flags, "--spans", "4000", "--held-out", "0.01", texts=pool)
    *others, last = batch(project)
    assert last["task"] == "held-out" and len(project.progress().reserved) == 3
    answer(project, [*with_gold(others, split), last | {"answer": "skip"}])
    while lines := batch(project):
        answer(project, with_gold(lines, split))
    found = json.loads(run("project", "status", project.folder, "--json").out)
    assert found["held_out"]["passages"] == 3 and "also train" not in found["says"]["f1"]
