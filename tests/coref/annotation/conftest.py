import pytest

from coref.annotation.project import Project
from coref.annotation.storage import folder as files
from coref.annotation.storage.events import Batch
from coref.document import Text
from coref.models.store import read_model
from coref.settings import TrialSettings


@pytest.fixture(scope="session")
def project_with(tmp_path_factory):
    """A project of three documents of 300 words, whose first batch is written by hand."""

    def project_with(strategy="ment-ent", spans=99, overlap=0.0, **batch):
        folder = tmp_path_factory.mktemp("project")
        texts = [Text(name, [[name] * 10] * 30) for name in "abc"]
        plan = files.ProjectSetup(
            settings=TrialSettings(strategy=strategy, spans=spans), overlap=overlap
        )
        files.create(folder, "nowhere", texts, {"": read_model("ontonotes-rules")}, plan)
        project = Project(folder)
        project.record(lambda _: Batch(**{"size": 99, "budget": spans} | batch))
        return project

    return project_with
