"""The two walk-throughs of the manual, command by command."""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

from coref.corpora import load_corpus
from sweeps.cli.app import main
from tests.shortcuts import without_ray
from tests.sweeps.end_to_end.project import PATIENCE, Process, free_port, wait_for

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def commands(page):
    return "".join(blocks(page, "sh")).splitlines()


@pytest.fixture
def run(new_home, tmp_path, monkeypatch, capsys):
    """Runs a line that starts with `corefsweep`, in an empty folder, and gives what it printed."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(sys, "path", [*sys.path])
    sys.modules.pop("mine", None)

    def run(line):
        command, _, output = line.partition(" > ")
        code = main(shlex.split(command, comments=True)[1:])
        printed = capsys.readouterr()
        assert code == 0, (line, printed.err)
        if output:
            Path(output.split()[0]).write_text(printed.out)
        return printed.out

    yield run
    sys.modules.pop("mine", None)


def test_from_a_new_strategy_to_a_paper_s_figure(run):
    page = "strategy-to-figure.md"
    for file in (*blocks(page, "python"), *blocks(page, "yaml")):
        Path(file.split()[1]).write_text(file)
    with without_ray():
        printed = list(map(run, commands(page)))
    assert "9 cells, 0 already done" in printed[0]

    last = pd.read_csv("doubts.csv").query("spans == 40").groupby("strategy")
    assert list(last.size()) == [3, 3, 3]
    assert last.words_read.mean().nunique() == 3  # Each strategy made picks of its own.
    figure, table = map(Path, re.findall(r"{(paper/.*)}", *blocks(page, "latex")))
    assert figure.read_bytes().startswith(b"%PDF")
    assert f"{100 * last.f1.mean()['mine:cheap_doubts']:.1f}" in table.read_text()


def test_from_a_folder_of_text_to_a_served_model(run, tmp_path):
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    page, port = "text-to-model.md", free_port()
    Path("notes").mkdir()
    for number, document in enumerate(load_corpus("sample-quiz").documents[:12]):
        Path(f"notes/{number}.txt").write_text(" ".join(document.words))
    *own, export, serve, request = (line.replace("5001", str(port)) for line in commands(page))
    for line in own:
        if line.startswith("corefsweep annotate"):
            run(f"{line} --no-page")
            label(run)
        else:
            printed = run(line)
    assert printed == "models:/notes/1\n"
    assert not Path("mlflow.db").exists()
    assert Path("before.jsonlines").read_text() != Path("after.jsonlines").read_text()

    tools = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "no_proxy": "*"}
    script = ["bash", "-c", f"{export}\n{serve.removesuffix('&')}"]
    server = Process(script, tmp_path / "server.err", env=os.environ | tools)
    try:
        wait_for(lambda: listens(port), server)
        answer = subprocess.check_output(
            shlex.split(request), env=os.environ | tools, timeout=PATIENCE
        )
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
    assert json.loads(answer) == json.loads(*blocks(page, "json"))


def label(run):
    """In place of the person at the page, who here finds every other proposal wrong."""
    answers = []
    for number, line in enumerate(run("corefsweep project batch notes-labels").splitlines()):
        task = json.loads(line)
        if task["task"] == "span":
            answers.append(task | {"answer": ("first-mention", "not-mention")[number % 2]})
        else:
            kept = [c for n, c in enumerate(task["clusters"]) if n % 2 or len(c) > 1]
            answers.append(task | {"answer": "confirmed", "clusters": kept})
    Path("answers.jsonl").write_text("\n".join(map(json.dumps, answers)))
    run("corefsweep project answers notes-labels answers.jsonl")


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
