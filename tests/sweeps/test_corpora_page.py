import re
import shlex
from pathlib import Path

import pytest

from coref.formats import read_documents
from sweeps.cli.app import main

DOCS = Path(__file__).parents[2] / "docs"


def example(language, page="corpora.md"):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.search(f"```{language}\n(.*?)```", text, re.DOTALL)[1]


@pytest.mark.parametrize("page", ["corpora.md", "formats.md"])
def test_the_commands_run(tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    commands = [shlex.split(line, comments=True)[1:] for line in example("sh", page).splitlines()]
    assert {main(command) for command in commands} == {0}


def test_the_example_document_links_what_it_seems_to(tmp_path):
    (tmp_path / "memo").write_text(example("json"))
    [document] = read_documents(tmp_path / "memo")
    mentions = [document.words[start : end + 1] for start, end in document.clusters[0]]
    assert mentions == [("Ann", "Li"), ("She",)]
