import re
import shlex
from pathlib import Path

from coref.formats import read_documents
from sweeps.cli.app import main

PAGE = (Path(__file__).parents[2] / "docs" / "corpora.md").read_text(encoding="utf-8")


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = [shlex.split(line, comments=True)[1:] for line in example("sh").splitlines()]
    assert {main(command) for command in commands} == {0}


def test_the_example_document_links_what_it_seems_to(tmp_path):
    (tmp_path / "memo").write_text(example("json"))
    [document] = read_documents(tmp_path / "memo")
    mentions = [document.words[start : end + 1] for start, end in document.clusters[0]]
    assert mentions == [("Ann", "Li"), ("She",)]
