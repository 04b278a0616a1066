import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
import torch

from coref.active.annotator import SimulatedAnnotator
from coref.active.simulation import Simulation
from coref.corpora import load_corpus
from coref.formats import write_documents
from coref.models.store import read_model
from sweeps.annotation.app import create_app
from sweeps.cli.app import main
from tests.serving import serving


def settled(client):
    while (state := client.get("/api/state").json())["phase"] == "learning":
        time.sleep(0.02)
    return state


def send(client, state, **reply):
    query = {key: state["query"][key] for key in ("document", "span")}
    return client.post("/api/answer", json={"revision": state["revision"], "reply": query | reply})


@pytest.mark.parametrize(
    ("strategy", "m"),
    [
        ("ment-ent", "2"),
        ("joint-ent", "all"),
        ("random", "3"),
        ("badge", "2"),
        ("core-set", "all"),
        ("whole-doc", "2"),
    ],
)
def test_gold_answers_give_the_simulation_s_spans_and_model(
    start, small_model, tmp_path, strategy, m
):
    split = load_corpus("sample-dialogue").split(3, pool_documents=6)
    pool = tmp_path / "pool.jsonlines"
    pool.write_text(write_documents(split.pool, "jsonlines"))
    flags = ("--strategy", strategy, "--k", "20", "--m", m, "--spans", "50", "--seed", "3")
    project, gold = start(*flags, texts=pool), SimulatedAnnotator(split.pool)
    with serving(create_app(project)) as client:
        while query := (state := settled(client))["query"]:
            if query["span"]:
                labels = [gold.label(query["document"], tuple(query["span"]))]
            else:
                labels, _ = gold.read(query["document"], query["after"], 1)
            reply = labels[0].model_dump() if labels else {"answer": "end"}
            assert send(client, state, **reply).status_code == 200
    assert (state["phase"], state["labelled"], len(state["changes"])) == ("finished", 50, 3)

    simulation, settings = (
        Simulation(read_model(small_model).load(), split),
        project.manifest.settings,
    )
    records = list(simulation.run(settings))
    assert project.progress().labels() == [label for record in records for label in record.labels]
    assert main(["project", "model", str(project.folder), "--output", str(tmp_path / "m")]) == 0
    exported = read_model(tmp_path / "m").load().state_dict()
    torch.testing.assert_close(
        exported, simulation.rebuild(settings, records).state_dict(), atol=0, rtol=0
    )
    assert not torch.equal(exported["mention_output.bias"], torch.zeros(1))


def test_racing_tabs_store_one_answer(start):
    project = start()
    with serving(create_app(project)) as client, ThreadPoolExecutor(8) as pool:
        state = settled(client)
        answers = pool.map(lambda _: send(client, state, answer="first-mention"), range(8))
        assert sorted(answer.status_code for answer in answers) == [200] + [409] * 7
    assert len(project.progress().replies) == 1


def test_undo_reaches_into_the_cycle_before_and_skips_are_not_asked_again(start):
    project = start()
    with serving(create_app(project)) as client:
        assert client.post("/api/undo", json={"revision": 1}).status_code == 422
        for answer in ("skip", "skip", "not-mention", "first-mention", "first-mention"):
            last = settled(client)
            send(client, last, answer=answer)
        second = settled(client)
        undone = client.post("/api/undo", json={"revision": second["revision"]}).json()
        assert (undone["query"], undone["cycle"], undone["labelled"]) == (last["query"], 1, 2)
        send(client, undone, answer="first-mention")
        assert settled(client)["query"] == second["query"]
    first, then = (set(cycle.batch.queries) for cycle in project.progress().cycles)
    assert len(first | then) == 10


def test_bad_answers_and_foreign_requests_store_nothing(start):
    project = start()
    with serving(create_app(project)) as client:
        state = settled(client)
        begin, end = state["query"]["span"]
        for reply in (
            {"answer": "linked"},
            {"answer": "linked", "antecedent": [begin, end]},
            {"answer": "linked", "antecedent": [-1, 0]},
            {"answer": "first-mention", "span": [0, 9999]},
            {"answer": "first-mention", "document": 99},
            {"answer": "end"},
            {"answer": "maybe"},
        ):
            assert send(client, state, **reply).status_code == 422
        for headers in (
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Host": "rebound.invalid"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            client.headers = headers
            assert send(client, state, answer="skip").status_code == 403
            assert client.get("/api/documents/0").status_code == 403
    assert not project.progress().replies


def test_a_killed_server_has_kept_every_answer_that_it_acknowledged(start):
    project = start()
    command = [sys.executable, "-m", "sweeps.cli", "annotate", str(project.folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            with httpx2.Client(base_url=url, trust_env=False, timeout=120) as client:
                for _ in range(5):
                    assert send(client, settled(client), answer="first-mention").status_code == 200
        finally:
            server.send_signal(signal.SIGKILL)
    journal = project.folder / "journal.jsonl"
    with journal.open("a") as file:
        file.write('{"event": "replies", "repl')
    with serving(create_app(type(project)(project.folder))) as client:
        state = settled(client)
        assert (state["labelled"], state["cycle"]) == (5, 2)
        assert send(client, state, answer="skip").status_code == 200
    events = [json.loads(line)["event"] for line in journal.read_text().splitlines()]
    assert events == ["batch", *["replies"] * 5, "batch", "replies"]
