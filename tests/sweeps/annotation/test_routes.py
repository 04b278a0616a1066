import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import numpy as np
import pytest
import torch

from coref.active.annotators.gold import GoldAnnotator
from coref.active.answers import Answers
from coref.active.questions import Query
from coref.active.simulation import Simulation
from coref.active.strategies import load_strategy
from coref.annotation.project import Project
from coref.annotation.tasks import Task
from coref.models.store import read_model
from sweeps.annotation.app import create_app
from sweeps.cli.app import main
from tests.serving import serving

pytestmark = pytest.mark.slow


class Tab:
    def __init__(self, client, annotator="ann"):
        self.client, self.about = client, client.get("/api/project").json()
        self.sender = {"project": self.about["project"], "annotator": annotator}

    def post(self, path, **fields):
        return self.client.post(f"/api/{path}", json=self.sender | fields)

    def next(self):
        while (state := self.post("next").json())["phase"] == "learning":
            time.sleep(0.2)
        self.task = state["asked"] and Task(*state["asked"]["task"])
        return state

    def say(self, answer, changes=None, id=None, **reply):
        place = {"document": self.task.document, "span": self.task.span}
        reply = (
            {"answer": answer}
            | (place if self.task.kind == "span" else {"task": self.task})
            | reply
        )
        return self.post("answer", reply=reply, changes=changes, id=id)


def exported(project, tmp_path, source):
    assert main(["project", "model", str(project.folder), "--output", str(tmp_path / "m")]) == 0
    weights = read_model(tmp_path / "m").load().state_dict()
    name = "spans.rating.weight"
    assert not torch.equal(weights[name], read_model(source).load().state_dict()[name])
    return weights


@pytest.mark.parametrize(
    ("strategy", "m", "k", "spans"),
    [
        ("ment-ent(correct=true)", "2", "20", "50"),
        ("joint-ent", "all", "20", "50"),
        # A model moves only if the source errs on a label, and it gets most random spans right.
        ("random", "3", "80", "240"),
        ("badge", "2", "20", "50"),
        ("core-set", "all", "20", "50"),
        # A simulation may stop within a passage, and a person does not, so these use up the pool.
        ("whole-doc", "all", "100", "999"),
        ("passages(words=40)", "all", "999", "999"),
        ("mentions-only", "2", "999", "9999"),
    ],
)
def test_gold_answers_give_the_simulation_s_questions_and_model(
    start, small_model, split, pool, tmp_path, strategy, m, k, spans
):
    flags = ("--strategy", strategy, "--k", k, "--m", m, "--spans", spans, "--seed", "3")
    project, gold = start(*flags, "--held-out", "0", texts=pool), GoldAnnotator(split.pool)
    question, given = load_strategy(strategy).question, Answers()
    with serving(create_app(project)) as client:
        tab = Tab(client)
        while (state := tab.next())["asked"]:
            document, first, last, kind = tab.task
            rows = np.array(
                project.progress().cycles[-1].batch.queries or [(document, first, last)]
            )
            if kind == "span":
                earlier = Answers(project.progress().at_batch().answers.labels)
                labels = [*question.ask(gold, Query(rows, 99, earlier=earlier))][-1].labels
                (label,) = (
                    x
                    for x in labels
                    if (x.document, x.asked or x.span) == (document, (first, last))
                )
                response = tab.say(**label.model_dump(exclude={"searched_from"}))
            else:
                asked = (
                    load_strategy("passages(links=document)").question
                    if strategy == "whole-doc"
                    else question
                )
                *_, answers = asked.ask(gold, Query(rows, 999, earlier=given))
                given += answers
                response = tab.say(
                    "confirmed", links=[(x.span, x.antecedent) for x in answers.labels]
                )
            assert response.status_code == 200, response.text
    assert state["phase"] == "finished" and state["status"]["changes"]

    simulation = Simulation(read_model(small_model).load(), split)
    settings = project.manifest.settings
    records = list(simulation.run(settings))
    assert project.progress().answers.labels == sum((record.labels for record in records), ())
    expected = simulation.rebuild(settings, records).state_dict()
    torch.testing.assert_close(exported(project, tmp_path, small_model), expected, atol=0, rtol=0)
    assert project.progress().spent.hours == pytest.approx(records[-1].hours)


def test_racing_tabs_store_one_answer_and_a_repeated_request_counts_once(start):
    project = start()
    with serving(create_app(project)) as client, ThreadPoolExecutor(8) as threads:
        tab = Tab(client)
        tab.next()
        answers = threads.map(lambda n: tab.say("first-mention", id=str(n)), range(8))
        assert sorted(answer.status_code for answer in answers) == [200] + [409] * 7
        tab.next()
        assert [tab.say("skip", id="same").status_code for _ in range(2)] == [200, 200]
        assert [tab.post("steps/undo", id="back").status_code for _ in range(2)] == [200, 200]
    assert len(project.progress().counted) == 1


def test_people_at_work_together_never_get_the_same_task(start):
    project = start("--spans", "24", "--overlap", "0", "--fine-tuning", "threshold")

    def work(name):
        tab, done = Tab(client, name), []
        while (state := tab.next())["phase"] != "finished":
            if state["asked"]:
                assert tab.say("first-mention").status_code == 200
                done.append(tab.task)
        return done

    with serving(create_app(project)) as client, ThreadPoolExecutor(3) as threads:
        done = [task for tasks in threads.map(work, ("ann", "bo", "cy")) for task in tasks]
    assert len(done) == len(set(done)) == 24


def test_undo_reaches_into_the_cycle_before_and_skips_are_not_asked_again(start):
    project = start()
    with serving(create_app(project)) as client:
        tab = Tab(client)
        assert tab.post("steps/undo").status_code == 422
        for answer in ("skip", "skip", "not-mention", "first-mention", "first-mention"):
            last = tab.next()
            tab.say(answer)
        second = tab.next()
        assert tab.post("steps/undo", number=0).status_code == 409
        tab.post("steps/undo", number=second["undo"]["number"])
        undone = tab.next()
        assert undone["asked"] == last["asked"]
        assert (undone["status"]["cycle"], undone["status"]["labels"]) == (1, 2)
        tab.post("steps/redo")
        assert tab.next()["asked"] == second["asked"]
    first, then = (set(cycle.batch.queries) for cycle in project.progress().cycles)
    assert len(first | then) == 10


def test_bad_answers_and_foreign_requests_store_nothing(start, tmp_path):
    project, twin = start(), start("--project", tmp_path / "twin")
    with serving(create_app(project)) as client:
        tab = Tab(client)
        tab.next()
        for reply in (
            {"answer": "linked"},
            {"answer": "linked", "antecedent": tab.task.span},
            {"answer": "linked", "antecedent": [-1, 0]},
            {"answer": "first-mention", "span": [0, 9999]},
            {"answer": "first-mention", "span": [0, 0], "asked": tab.task.span},
            {"answer": "first-mention", "document": 99},
            {"answer": "end"},
            {"answer": "maybe"},
        ):
            assert tab.say(**reply).status_code == 422
        for headers in (
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Host": "rebound.invalid"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            client.headers = headers
            refusal = 400 if "Host" in headers else 403
            assert tab.say("skip").status_code == refusal
            assert client.get("/api/documents/0").status_code == refusal
    with serving(create_app(twin, token="t" * 16)) as tab.client:
        assert tab.say("skip").status_code == 401
        assert tab.client.get("/api/documents/0").status_code == 401
        tab.client.headers = {"Authorization": f"Bearer {'t' * 16}"}
        assert tab.say("skip").status_code == 410
    assert not project.progress().counted and not twin.progress().counted


def test_a_killed_server_has_kept_every_answer_that_it_acknowledged(start):
    project = start()
    command = [sys.executable, "-m", "sweeps.cli", "annotate", str(project.folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            with httpx2.Client(base_url=url, trust_env=False, timeout=120) as client:
                tab = Tab(client)
                for _ in range(5):
                    tab.next()
                    assert tab.say("first-mention").status_code == 200
        finally:
            server.send_signal(signal.SIGKILL)
    journal = project.folder / "journal.jsonl"
    with journal.open("a") as file:
        file.write('{"event": "replies", "repl')
    with serving(create_app(Project(project.folder))) as tab.client:
        status = tab.next()["status"]
        assert (status["labels"], status["cycle"]) == (5, 2)
        assert tab.say("skip").status_code == 200
    events = [json.loads(line)["event"] for line in journal.read_text().splitlines()]
    assert events == ["batch", *["claim", "replies"] * 5, "batch", "claim", "replies"]
