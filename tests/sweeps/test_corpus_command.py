import json
import subprocess
import sys
from pathlib import Path

import pytest

from coref.corpora import CATALOGUE, catalogue, load_corpus
from coref.corpora.catalogue import read_entry
from coref.formats import read_documents
from sweeps.cli.app import main


def test_list_shows_what_is_on_disk(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("COREFSWEEP_MIRROR", str(tmp_path))
    assert main(["corpus", "list"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert {row[0]: row[-1] for row in rows} == {
        name: "yes" if name.startswith("sample") else "no" for name in CATALOGUE
    }


def test_fetch_shows_the_licence(capsys, mirror):
    assert main(["corpus", "fetch", "gum-essay"]) == 0
    assert "CC BY-NC-SA 4.0, for non-commercial use only" in capsys.readouterr().out


def test_stats_counts_the_mentions_that_the_model_cannot_propose(capsys, tmp_path):
    mentions = [[[0, 29], [0, 30]], [[39, 40]], [[0, 41]]]
    path = tmp_path / "wide.jsonl"
    path.write_text(json.dumps({"sentences": [["a"] * 40, ["b"] * 2], "clusters": mentions}))
    assert main(["corpus", "stats", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {
        "name": "wide",
        "documents": 1,
        "sentences": 2,
        "words": 42,
        "mentions": 4,
        "clusters": 3,
        "singleton_clusters": 2,
        "unreachable_mentions": 3,
        "too_wide_mentions": 2,
        "cross_sentence_mentions": 2,
        "singletons": True,
        "split": {"kind": "seeded", "pool": 0, "dev": 0, "test": 1},
    }
    assert main(["corpus", "stats", str(path)]) == 0
    assert "unreachable mentions 3" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("format", ["jsonlines", "conll", "conllu"])
def test_convert_keeps_every_document(capsys, tmp_path, format):
    command, output = ["corpus", "convert", "sample-dialogue", "--to", format], tmp_path / "out"
    assert main(command) == main([*command, "--output", str(output)]) == 0
    assert capsys.readouterr().out == output.read_text(encoding="utf-8")
    assert tuple(read_documents(output)) == load_corpus("sample-dialogue").documents


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fetch litbnak", "did you mean litbank"),
        ("stats gone.conll", "does not exist"),
        ("convert sample-quiz --to xml", "jsonlines"),
        ("convert sample-quiz --to conll --output .", "cannot write"),
    ],
)
def test_mistakes_exit_2(capsys, command, cause):
    assert main(["corpus", *command.split()]) == 2
    assert cause in capsys.readouterr().err


def test_stats_imports_nothing_heavy():
    script = (
        "import sys; from sweeps.cli.app import main; main(['corpus', 'stats', 'sample-quiz']);"
        "print({'torch', 'ray', 'mlflow', 'pandas', 'scipy', 'pooch', 'spacy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


@pytest.mark.parametrize(
    "command", ["score", "corpus", "corpus list", "corpus fetch", "corpus stats", "corpus convert"]
)
def test_help_has_an_example(capsys, command):
    assert main([*command.split(), "--help"]) == 0
    assert f"Example: corefsweep {command}" in capsys.readouterr().out


def test_convert_does_not_write_over_its_input(tmp_path, capsys):
    path = tmp_path / "a.conll"
    path.write_text(content := "Ann NNP (1)\nleft VBD -\n")
    assert main(["corpus", "convert", str(path), "--to", "conll", "--output", str(path)]) == 2
    assert path.read_text() == content and "is the input" in capsys.readouterr().err


@pytest.mark.parametrize("format", ["brat", "webanno"])
def test_convert_writes_a_folder_and_never_over_one(tmp_path, capsys, format):
    command = ["corpus", "convert", "sample-quiz", "--to", format]
    assert main([*command, "--output", str(tmp_path / "out")]) == 0
    assert main(["score", "sample-quiz", str(tmp_path / "out"), "--json"]) == 0
    output, errors = capsys.readouterr()
    assert json.loads(output)["conll_f1"] == 1 and errors.endswith(f"out as {format}\n")
    assert main([*command, "--output", str(tmp_path / "out")]) == main(command) == 2
    errors = capsys.readouterr().err
    assert "needs a new or empty folder" in errors and "give a folder as --output" in errors
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_data_file_and_pin_make_a_corpus(tmp_path, monkeypatch, capsys):
    (tmp_path / "tiny").mkdir()
    for word in ("one", "two", "three"):
        record = {"doc_key": word, "sentences": [[word, "it"]], "clusters": [[[0, 0], [1, 1]]]}
        (tmp_path / "tiny" / f"{word}.jsonl").write_text(json.dumps(record))
    model = (Path(catalogue.__file__).parent / "gicoref.toml").read_text(encoding="utf-8")
    example = model.partition("patterns")[0]
    (tmp_path / "tiny.toml").write_text(f'{example}patterns = ["t*"]\nsplit.test = ["two.*"]')
    monkeypatch.setitem(CATALOGUE, "tiny", read_entry(tmp_path / "tiny.toml"))
    monkeypatch.setenv("COREFSWEEP_MIRROR", str(tmp_path))
    assert main(["corpus", "stats", "tiny"]) != 0
    assert "corefsweep corpus pin tiny" in capsys.readouterr().err
    assert main(["corpus", "pin", "tiny", str(tmp_path / "elsewhere")]) != 0
    assert "has no file t*" in capsys.readouterr().err
    assert main(["corpus", "pin", "tiny", str(tmp_path / "tiny")]) == 0
    sides = load_corpus("tiny").divide(0)
    assert [[document.id for document in side] for side in sides] == [["three"], [], ["two"]]
    (tmp_path / "tiny" / "two.jsonl").write_text("{}")
    assert main(["corpus", "stats", "tiny"]) != 0
    assert "wrong checksum" in capsys.readouterr().err
