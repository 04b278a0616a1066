import json

import pytest

from coref.annotation.project import Project
from coref.corpora import load_corpus
from coref.formats import write_documents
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


@pytest.fixture(scope="session")
def split():
    return load_corpus("sample-dialogue").split(3, pool_documents=6)


@pytest.fixture
def pool(split, tmp_path):
    """Documents with speakers, whose gold clusters can answer any question."""
    path = tmp_path / "pool.jsonlines"
    path.write_text(write_documents(split.pool, "jsonlines"))
    return path


@pytest.fixture
def start(notes, small_model, tmp_path):
    def start(*flags, texts=notes):
        settings = {"--strategy": "ment-ent", "--k": "5", "--m": "2", "--spans": "10"}
        settings |= {"--project": tmp_path / "project", "--model": small_model}
        settings |= dict(zip(flags[::2], flags[1::2], strict=True))
        if "--hours" in settings:
            del settings["--spans"]
        words = [str(word) for pair in settings.items() for word in pair]
        assert main(["annotate", str(texts), "--no-page", *words]) == 0
        return Project(settings["--project"])

    return start


@pytest.fixture
def run(capsys):
    def run(*arguments, code=0):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == code
        return capsys.readouterr()

    return run


@pytest.fixture
def batch(run):
    def batch(project, *flags):
        output = run("project", "batch", project.folder, *flags).out
        return [json.loads(line) for line in output.splitlines()]

    return batch


@pytest.fixture
def answer(run):
    def answer(project, records, *flags, code=0):
        path = project.folder.parent / "answers.jsonl"
        path.write_text("".join(json.dumps(record) + "\r\n" for record in records), "utf-8-sig")
        return run("project", "answers", project.folder, path, *flags, code=code)

    return answer
