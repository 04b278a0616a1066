import shutil
from types import SimpleNamespace

import pytest

from tests.sweeps.end_to_end.project import SPEC, Project, checked_table

TRACE = ["strace", "--follow-forks", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory, small_model):
    """Three launches at once on a new home: one sweep twice, and a second sweep under strace."""
    folder = tmp_path_factory.mktemp("undisturbed")
    trace = folder / "trace" if shutil.which("strace") else None
    with Project(folder, small_model).active() as project:
        twins = [project.launch(), project.launch()]
        under = [*TRACE, "-o", trace] if trace else []
        spec = project.folder / "other.yaml"
        spec.write_text(f"{SPEC}actors: 1\n")
        other = project.launch("--name", "other", "--strategy", "ment-ent", spec=spec, under=under)
        for process in (*twins, other):
            process.expect(0)
        table = checked_table("study")
    return SimpleNamespace(project=project, twins=twins, table=table, trace=trace)


@pytest.fixture
def project(tmp_path, small_model, undisturbed, empty_database):
    """The same files in a home of their own, which has the features and the ceiling cached."""
    with Project(tmp_path, small_model).active() as project:
        shutil.copytree(undisturbed.project.home / "cache", project.home / "cache")
        shutil.copy(empty_database, project.home)
        yield project
