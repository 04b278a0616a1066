import re
import shlex
import subprocess
import sys

import pytest

from sweeps.cli.app import app, main


def commands(group=app, *above):
    for name in group:
        if not name.startswith("-"):
            yield (*above, name)
            yield from commands(group[name], *above, name)


@pytest.mark.parametrize("command", list(commands()), ids=" ".join)
def test_every_command_s_help_has_an_example_that_parses(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    assert main([*command, "--help"]) == 0
    example = re.search(r"Example: +corefsweep ([^>&\n]*)", capsys.readouterr().out)[1]
    words = shlex.split(example)
    assert tuple(words[: len(command)]) == command
    app.parse_args(words, exit_on_error=False)


@pytest.mark.parametrize(
    "arguments", [["--help"], ["corpus", "stats", "sample-quiz"], ["annotate", "--help"]]
)
def test_quick_commands_import_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "sweeps.cli", *arguments]
    imports = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert " cyclopts" in imports
    assert not re.findall(
        r"\| +(torch|ray|mlflow|pandas|numba|fastapi|matplotlib)$", imports, re.MULTILINE
    )
