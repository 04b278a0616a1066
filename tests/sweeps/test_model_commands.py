import io
import json
from pathlib import Path

import pytest

from coref.active.evaluator import Evaluator
from coref.corpora import load_corpus
from coref.formats import read_documents, write_documents
from coref.models.store import read_model
from sweeps.cli.app import main

pytestmark = pytest.mark.slow

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
STORY = "Maria Lopez opened her café in Zürich.\r\n\r\nShe says that it isn't easy."


def run(*arguments):
    return main([str(argument) for argument in arguments])


def test_predict_gives_raw_text_its_character_offsets(tmp_path, capsys):
    (tmp_path / "story.txt").write_bytes(STORY.encode("utf-16"))
    (tmp_path / "blank.txt").write_text(" \n")
    assert run("predict", tmp_path, "--no-singletons") == 0
    printed = capsys.readouterr()
    record = json.loads(printed.out)
    strings = [
        [record["text"][a:b] for a, b in cluster] for cluster in record["cluster_characters"]
    ]
    assert ["Maria Lopez", "her", "She"] in strings
    assert list(map(len, record["cluster_confidences"])) == list(map(len, strings))
    assert record["doc_key"] == "story.txt"
    assert "blank.txt" in printed.err


def test_predict_takes_several_paths_and_standard_input_and_keeps_nothing(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path / "home"))
    for name, content in {
        "a/note.txt": "Ann lost her keys.",
        "b/note.txt": "Omar sold his car.",
        "rows.csv": "id,body\n007,The dog wagged its tail.\n",
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(content)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"Zo\xc3\xab took her coat.")))
    assert run("predict", "a/note.txt", "b/note.txt", "rows.csv", "-", "--to", "resolved") == 0
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == [
        {"id": "note.txt", "text": "Ann lost Ann's keys."},
        {"id": "b/note.txt", "text": "Omar sold Omar's car."},
        {"id": "007", "text": "The dog wagged the dog's tail."},
        {"id": "stdin", "text": "Zoë took Zoë's coat."},
    ]
    assert run("predict", "a/note.txt", "--to", "resolved", "--min-confidence", 1) == 0
    assert capsys.readouterr().out == "Ann lost her keys.\n"
    assert not Path("home").exists()


@pytest.mark.parametrize("to", ["jsonlines", "conll", "conllu"])
def test_predictions_for_a_corpus_read_back(small_model, tmp_path, to):
    documents = load_corpus("sample-dialogue").documents[:3]
    gold, output = tmp_path / "gold.jsonlines", tmp_path / "out"
    gold.write_text(write_documents(documents, "jsonlines"))
    assert run("predict", gold, "--model", small_model, "--to", to, "--output", output) == 0
    expected = read_model(small_model).load().predict([document.text for document in documents])
    found = read_documents(output)
    assert [d.text for d in found] == [d.text for d in documents]
    assert [set(map(frozenset, d.clusters)) for d in found] == [
        set(map(frozenset, clusters)) for clusters in expected
    ]


def test_train_makes_a_model_from_a_user_s_file_and_goes_on_from_it(tmp_path, capsys):
    corpus, first, second = tmp_path / "Hollowell.conll", tmp_path / "a", tmp_path / "b"
    corpus.write_text(write_documents(load_corpus("sample-quiz").documents[:6], "conll"))
    flags = ["--encoder", MINILM, "--architecture", "c2f", "--epochs", 2]
    assert run("train", corpus, "--output", first, *flags) == 0
    saved, split = read_model(first), load_corpus(corpus).split(0)
    evaluator = Evaluator(split.evaluation, singletons=True)
    f1 = evaluator.score(saved.load().predict(evaluator.texts)).scores["f1"]
    assert f"F1 {100 * f1:.1f} on 2 test documents" in capsys.readouterr().out
    assert (saved.trained_on, saved.preset, saved.origin.training.epochs) == (
        "private",
        "source",
        2,
    )
    assert b"Hollowell" not in saved.content
    assert saved.settings.link_encoder

    assert run("train", corpus, "--output", second, "--model", first, "--all-documents") == 0
    assert "training on 6 of 6" in capsys.readouterr().err
    assert read_model(second).origin.parent == saved.fingerprint
    assert read_model(second).settings == saved.settings


@pytest.mark.parametrize(
    ("flags", "parent", "mask"),
    [
        ("", "general", "full"),
        ("--entities people --mask masked", "general-characters", "masked"),
        ("--architecture icoref", None, "full"),
    ],
)
def test_train_goes_on_from_the_fitting_source_unless_a_design_is_given(
    tmp_path, flags, parent, mask
):
    corpus, output = tmp_path / "few.conll", tmp_path / "model"
    corpus.write_text(write_documents(load_corpus("sample-quiz").documents[:3], "conll"))
    assert run("train", corpus, "--output", output, "--epochs", 1, *flags.split()) == 0
    saved = read_model(output)
    assert saved.origin.parent == (parent and read_model(parent).fingerprint)
    assert (saved.preset, saved.settings.encoder.mask) == ("target" if parent else "source", mask)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --output m", "name a corpus"),
        ("train sample-quiz --output .", "is a folder"),
        ("train sample-quiz --output m --epochs 0", "--epochs"),
        ("train sample-quiz --output m --encoder-layers some", "--encoder-layers"),
        ("train sample-quiz --output m --model default --architecture c2f", "--model fixes"),
        ("train sample-quiz --output m --patience 2 --model default", "needs a dev set"),
        ("train --output m --sweep demo", "both --sweep and --cell"),
        ("predict", "name a file"),
        ("predict sample-quiz absent.txt", "does not exist"),
        ("predict sample-quiz --modle general", "no option --modle"),
        ("predict sample-quiz --min-confidence 90", "from 0 to 1"),
        ("predict sample-quiz --model .", "is not a project"),
        ("predict sample-quiz --model absent", "cannot read the model"),
        ("predict sample-quiz --device tpu", "device 'tpu'"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(arguments, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(*arguments.split()) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
