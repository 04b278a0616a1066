import os
import shlex
import subprocess
import sys

from ray_jobs.tracking.reader import read_sweep
from sweeps.cli.app import main
from sweeps.launch import _where_next
from tests.ray_jobs.toys import store  # noqa: F401
from tests.sweeps.test_axes import finish


def test_the_table_s_command_works_for_a_name_with_a_leading_dash(store, capsys):  # noqa: F811
    finish(name="-my pilot")
    command = _where_next(read_sweep("-my pilot"), None, {}).partition("table:")[2]
    assert main(shlex.split(command)[1:]) == 0
    assert "sample-quiz," in capsys.readouterr().out
    assert main(["status", "--", "-my pilot"]) == 0


def test_an_accent_is_printed_under_an_ascii_locale(tmp_path):
    spec = tmp_path / "spec.yaml"
    spec.write_bytes("name: études\ndomains: sample-quiz\nseeds: 1\n".encode())
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    environment = os.environ | locale | {"COREFSWEEP_HOME": str(tmp_path / "home")}
    command = [sys.executable, "-m", "sweeps.cli", "al", spec, "--dry-run"]
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert "études: " in done.stdout.decode()
