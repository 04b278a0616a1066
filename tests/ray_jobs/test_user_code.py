import shutil
import subprocess
import sys

import pytest

from ray_jobs.cells.user_code import find_code

FILES = {
    "lab/__init__.py": "",
    "lab/pick.py": "import numpy\nfrom . import weights\ndef score():\n import tuning\n"
    " return weights.W + tuning.T",
    "lab/weights.py": "from lab.base import W",
    "lab/base.py": "W = 40",
    "lab/unused.py": "",
    "tuning.py": "T = 2",
    "unrelated.py": "",
}


@pytest.fixture
def folder(tmp_path):
    for name, source in FILES.items():
        (tmp_path / "code" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "code" / name).write_text(source)
    return tmp_path / "code"


def test_identity_follows_the_imported_files_only(folder):
    before = find_code("lab.pick", [folder])
    assert set(before.files) == FILES.keys() - {"lab/unused.py", "unrelated.py"}
    (folder / "unrelated.py").write_text("x = 1")
    assert find_code("lab.pick", [folder]).fingerprint == before.fingerprint
    (folder / "lab/base.py").write_text("W = 41")
    assert find_code("lab.pick", [folder]).fingerprint != before.fingerprint


def test_the_code_runs_where_its_folder_does_not_exist(folder, monkeypatch):
    code = find_code("lab.pick", [folder])
    shutil.rmtree(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    code.install()
    command = [sys.executable, "-c", "import lab.pick; print(lab.pick.score())"]
    assert subprocess.check_output(command, cwd=sys.path[0], text=True) == "42\n"


def test_an_installed_package_is_identified_but_not_sent():
    code = find_code("filelock", [])
    assert code.root is None
    assert "filelock/__init__.py" in code.files
    assert find_code("no_such_module", []) is None
