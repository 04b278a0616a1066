"""Which model a project says to use, and which it saves."""

import json

import pytest

from coref.annotation.measuring.accuracy import measurement
from coref.annotation.project import Project
from coref.annotation.storage import folder as files
from coref.annotation.storage.events import Batch, Prediction, Replies
from coref.annotation.tasks import PassageReply, Task, links_of
from coref.document import Text
from coref.models.store import read_model
from coref.settings import TrialSettings
from ray_jobs.tracking.models import model_at
from sweeps.annotation.status import status
from tests.sweeps.annotation.test_files import PASSAGES, with_gold

KEY = tuple(tuple((word, word) for word in range(first, 20, 4)) for first in range(4))


def project_where(folder, passages, source, adapted, earlier=None, spans=999, held_out=0.2):
    """Each model finds so many of the four entities in all its passages."""
    setup = files.ProjectSetup(settings=TrialSettings(spans=spans), held_out=held_out)
    texts = [Text(str(n), [["word"] * 20]) for n in range(21)]
    files.create(folder, "nowhere", texts, {"": read_model("ontonotes-rules")}, setup)
    tasks = [Task(n, 0, 19, "held-out") for n in range(1, 21 if passages else 1)]

    def batch(labels, found):
        made = {"source": KEY[:source], "adapted": KEY[:found], "outside": (0, 0)}
        predictions = [Prediction(task=task, **made) for task in tasks]
        return Batch(size=9, budget=spans, labels=labels, hours=labels, predictions=predictions)

    def replies(*tasks):
        given = (PassageReply(task=t, answer="confirmed", links=links_of(t, KEY)) for t in tasks)
        return Replies(replies=tuple(given))

    events = [batch(20, earlier)] if earlier else [batch(0, source)]
    events += [replies(Task(0, 0, 19, "passage"), *tasks[:passages]), batch(40, adapted)]
    project = Project(folder)
    project.record(lambda _: events)
    return project


@pytest.mark.parametrize(
    ("case", "verdict", "says"),
    [
        ((3, 2, 4), "adapted", "Use the adapted model: it is 33.3 points above the source on 3"),
        ((3, 4, 2), "source", "Keep the source model: the adapted model is 33.3 points below"),
        ((3, 3, 3), "label-more", "may well be chance"),
        ((20, 3, 3, 3), "source", "but more labels have stopped paying"),
        ((2, 2, 4), "label-more", "until 3 held-out passages"),
        ((0, 2, 4, None, 50), "label-more", "with a larger budget"),
        ((0, 2, 4, None, 999, 0), "label-more", "--held-out 0.2"),
    ],
)
def test_one_sentence_says_which_model_to_use(tmp_path, case, verdict, says):
    found = status(project_where(tmp_path / "project", *case))
    assert found["verdict"] == verdict and says in found["says"]["verdict"]


@pytest.mark.slow
def test_labels_that_hurt_leave_the_source_as_the_best_model(
    start, pool, split, small_model, batch, answer, run, tmp_path
):
    """The passages that train are labelled wrongly, and the held-out ones rightly."""
    project = start(*PASSAGES, "--k", "99", "--spans", "100", "--held-out", "0.4", texts=pool)
    while lines := list(with_gold(batch(project), split)):
        for line in (each for each in lines if each["task"] == "passage"):
            line["clusters"] = [[{"span": [n, n + 1]} for n in range(*line["span"], 2)]]
        answer(project, lines)
    assert run("project", "status", project.folder).out.startswith("Verdict    Keep the source")
    saving = "project", "model", project.folder, "--output", tmp_path / "model"
    said, measured = run(*saving).out, measurement(project.progress())
    scores = (100 * each.value for each in (measured.source, measured.adapted))
    assert "source {:.1f}, head {:.1f}, encoder".format(*scores) in said
    assert read_model(tmp_path / "model") == read_model(small_model)
    uri = run("register", project.folder, "--use", "head").out.strip()
    assert model_at(uri).origin.parent == read_model(small_model).fingerprint
    assert "does worse than its source" in run("predict", pool, "--model", project.folder).err
    assert "source, head, encoder" in run(*saving, "--use", "best", code=2).err
    assert "this is none" in run("register", "general", "--use", "head", code=2).err


@pytest.mark.slow
def test_the_model_that_scores_best_is_the_one_that_is_saved(
    start, pool, split, batch, answer, run, tmp_path
):
    """These guidelines mark each short word, of which the source knows nothing."""
    project = start(*PASSAGES, "--k", "99", "--spans", "100", "--held-out", "0.4", texts=pool)
    while lines := batch(project):
        for line in lines:
            words = next(text.words for text in project.texts if text.id == line["document"])
            marked = (n for n in range(*line["span"]) if len(words[n]) <= 3)
            line |= {"answer": "confirmed", "clusters": [[{"span": [n, n]}] for n in marked]}
        answer(project, lines)
    found = json.loads(run("project", "status", project.folder, "--json").out)
    assert found["verdict"] == "adapted"
    said = run("project", "model", project.folder, "--output", tmp_path / "model").out
    scores = dict(each.split() for each in said.rpartition(": ")[2].split(", "))
    best = max(scores, key=lambda name: float(scores[name]))
    assert len(set(scores.values())) == 3 and f"by {best}." in said
    assert read_model(tmp_path / "model") == project.model_by(best) != project.model_by("source")
