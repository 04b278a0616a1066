import pytest

from coref.annotation.project import Project
from coref.corpora import load_corpus
from sweeps.cli.app import main

MARKUP = '<img src=x onerror="document.title=1"> <b>Ann</b> told Bo that she liked 😀 his café.'


@pytest.fixture
def notes(tmp_path):
    """Raw text files, each of which starts with markup."""
    folder = tmp_path / "my notes"
    folder.mkdir()
    for number, document in enumerate(load_corpus("sample-quiz").documents[:5]):
        (folder / f"{number} é&.txt").write_text(f"{MARKUP}\n\n{' '.join(document.words)}")
    return folder


@pytest.fixture
def start(notes, small_model, tmp_path):
    def start(*flags, texts=notes):
        settings = {"--strategy": "ment-ent", "--k": "5", "--m": "2", "--spans": "10"}
        settings |= dict(zip(flags[::2], flags[1::2], strict=True))
        settings |= {"--project": tmp_path / "project", "--model": small_model}
        words = [str(word) for pair in settings.items() for word in pair]
        assert main(["annotate", str(texts), "--no-page", *words]) == 0
        return Project(tmp_path / "project")

    return start
