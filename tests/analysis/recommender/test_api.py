import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack

import pytest

from analysis import compare_plans, penalty_matrix, read_results
from analysis.api.app import MAX_BODY_BYTES, MOST_PROFILES, create_app
from analysis.api.serving import MOST_CONNECTIONS
from analysis.recommender.adviser import ask
from coref.corpora import load_corpus
from coref.document import Document
from sweeps.cli.app import main
from tests.serving import serving

pytestmark = pytest.mark.slow

TOKEN = "a-token-for-this-test"


@pytest.fixture(scope="module")
def client(adviser):
    with serving(create_app(adviser)) as client:
        yield client


def test_the_api_gives_the_function_s_answer(client, adviser, dialogues):
    answer = client.post("/v1/recommend", json={"texts": dialogues, "hours": 2}).json()
    assert answer == adviser.about_texts(dialogues, ask(hours=2)).model_dump(mode="json")
    assert client.get("/health").json() == {"status": "ok", "warm": True}


def test_domains_have_results_and_penalty_matrices(client, adviser):
    assert [d["name"] for d in client.get("/v1/domains").json()] == list(adviser.domains)
    rows = adviser.evidence_for().table.query("domain == 'gum-voyage'")
    assert [r["f1"] for r in client.get("/v1/domains/gum-voyage/results").json()] == list(
        rows["f1"]
    )
    found = client.get("/v1/domains/gum-voyage/penalty").json()
    assert (
        found["matrix"] == penalty_matrix(rows).as_json()["matrix"] and None in found["matrix"][0]
    )
    early = client.get("/v1/domains/gum-voyage/penalty?hours=1").json()
    assert 0 < early["tests"] == penalty_matrix(rows, hours=1).tests < found["tests"]
    curves = client.get("/v1/domains/gum-voyage/curves").json()
    assert len(curves) == 12 and curves[0]["f1"][0] == pytest.approx(
        rows["f1"][rows["cycle"] == 0].mean(), abs=1e-3
    )
    assert client.get("/v1/domains/mars/penalty").status_code == 404
    assert "/v1/recommend" in client.get("/openapi.json").json()["paths"]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ('{"texts": []}', "texts"),
        ('{"texts": "Zebulonia"}', "texts"),
        ('{"texts": ["Zebulonia", 3]}', "texts"),
        ('{"texts": [" "]}', "texts"),
        ('{"domain": "/Zebulonia/notes"}', "domain"),
        ('{"domain": "litbank", "spans": 0}', "spans"),
        ('{"domain": "litbank", "spans": true}', "spans"),
        ('{"domain": "litbank", "hours": NaN}', "hours"),
        ('{"domain": "litbank", "model": "Zebulonia"}', "model"),
        ('{"domain": "litbank", "without": ["Zebulonia"]}', "without"),
        ('{"domain": "litbank", "spans": 1, "hours": 1}', "hours"),
        ('{"spans": 1}', "texts"),
        (
            '{"texts": ["A"], "probe": [{"sentences": [["Zebulonia"]], "clusters": [[[0, 1]]]}]}',
            "probe",
        ),
        ('{"texts": ["A"], "probe": [{"sentences": [["Zebulonia"]], "clusters": []}]}', "probe"),
        ('{"texts": ["Zebulonia', "JSON"),
        pytest.param("[" * 100_000, "JSON", id="deep"),
    ],
)
def test_a_bad_body_gets_422_naming_the_field_and_not_quoting_it(client, body, field):
    answer = client.post("/v1/recommend", content=body)
    assert answer.status_code == 422
    assert field in answer.text and "Zebulonia" not in answer.text


def test_a_large_body_is_refused_before_it_is_sent(client):
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
        head = f"POST /v1/recommend HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {10**10}\r\n\r\n"
        connection.sendall(head.encode())
        assert b" 413 " in connection.recv(100)
    chunks = (b" " * 2**16 for _ in range(MAX_BODY_BYTES // 2**16 + 1))
    assert client.post("/v1/recommend", content=chunks).status_code == 413


def test_overload_gets_503_while_health_and_known_domains_answer(client, adviser, monkeypatch):
    release, about_texts = threading.Event(), adviser.about_texts
    monkeypatch.setattr(adviser, "about_texts", lambda *a: release.wait() and about_texts(*a))
    with ThreadPoolExecutor() as pool:
        body = {"texts": ["He left."]}
        calls = [
            pool.submit(client.post, "/v1/recommend", json=body) for _ in range(MOST_PROFILES + 1)
        ]
        try:
            refused = next(as_completed(calls, 60)).result()
            assert (refused.status_code, "retry-after" in refused.headers) == (503, True)
            assert client.get("/health").status_code == 200
            assert client.post("/v1/recommend", json={"domain": "litbank"}).status_code == 200
        finally:
            release.set()
    assert sorted(call.result().status_code for call in calls) == [200] * MOST_PROFILES + [503]


def test_a_failure_does_not_log_the_text(client, adviser, monkeypatch):
    def fail(texts, *_):
        raise KeyError(texts[0])

    logged, planted = [], "Zebulonia"
    monkeypatch.setattr(adviser, "about_texts", fail)
    monkeypatch.setattr("analysis.api.app.logger.handle", lambda r: logged.append(r.getMessage()))
    answer = client.post("/v1/recommend", json={"texts": [planted]})
    assert answer.status_code == 500
    assert "KeyError" in logged[0] and planted not in logged[0] + answer.text


@pytest.mark.parametrize("sent", [b"", b"GET /health HTTP/1.1\r\nHost: loc"])
def test_idle_sockets_give_way_and_a_request_under_way_does_not(client, sent):
    def connect(first):
        connection = sockets.enter_context(socket.create_connection(address, timeout=120))
        connection.sendall(first)
        return connection

    address, body = (client.base_url.host, client.base_url.port), b'{"domain": "friends"}'
    head = f"POST /v1/recommend HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    with ExitStack() as sockets:
        busy = connect(f"{head}Expect: 100-continue\r\n\r\n".encode())
        assert busy.recv(100).startswith(b"HTTP/1.1 100")
        for _ in range(MOST_CONNECTIONS + 50):
            connect(sent)
        late = connect(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert late.recv(100).startswith(b"HTTP/1.1 200")
        busy.sendall(body)
        assert busy.recv(100).startswith(b"HTTP/1.1 200")


def test_a_token_guards_the_api_and_the_page_asks_for_it(adviser, open_page):
    with serving(create_app(adviser, TOKEN)) as client:
        for header, status in (("", 401), ("Bearer wrong", 401), (f"Bearer {TOKEN}", 200)):
            assert (
                client.get("/v1/domains", headers={"Authorization": header}).status_code == status
            )
        assert client.get("/health").status_code == 200
        page = open_page(str(client.base_url))
        page.get_by_label("token").fill(TOKEN)
        page.keyboard.press("Tab")
        page.get_by_label("already studied").check()
        page.locator("[name=domain]").select_option("litbank")
        page.get_by_role("button", name="Get a plan").click()
        page.get_by_role("heading", name="Labelling is worth it").wait_for()


def test_without_a_token_only_this_machine_s_own_page_is_answered(client):
    for headers, status in (
        ({"Host": "localhost"}, 200),
        ({"Host": "rebound.invalid"}, 400),
        ({"Origin": "http://elsewhere.invalid"}, 403),
    ):
        assert client.get("/health", headers=headers).status_code == status


def test_other_addresses_need_a_token(monkeypatch, capsys):
    monkeypatch.delenv("COREFSWEEP_API_TOKEN", raising=False)
    monkeypatch.setattr("analysis.api.serving.listen", lambda *_: pytest.fail("it listened"))
    assert main(["serve", "--host", "0.0.0.0"]) == 2
    assert "COREFSWEEP_API_TOKEN" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "role", "said"),
    [
        ("a.pdf", b"%PDF-1.7\n\0", "text", "a.pdf is a PDF file that cannot be read"),
        ("a.txt", rb"{\rtf1 Hello}", "text", "a.txt is RTF"),
        ("a.docx", b"PK\x03\x04\0", "text", "a.docx is an archive, or a damaged Office file"),
        ("a.csv.gz", b"\x1f\x8b\x08", "text", "a.csv.gz is gzipped"),
        ("a.csv", b"a,b\nJo left.,Al ran.", "text", "a.csv is a table with several columns"),
        ("a.csv", b"id,text\n1,Jo left.", "probe", "a.csv has no labelled mention"),
        ("a.txt", b"\xef\xbb\xbf \r\n", "text", "a.txt is empty"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "text", "a.png: this is a binary"),
        ("folder/a.ann", b"T1\tMention 0 2\tHe\n", "probe", "a.ann is brat"),
        ("a.txt", b"He left.", "probe", "a.txt has no labelled mention"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_by_name(client, name, content, role, said):
    answer = client.post("/v1/files", params={"name": name, "role": role}, content=content)
    assert answer.status_code == 422 and answer.json()["detail"][0]["msg"].startswith(said)


def test_a_table_gives_a_text_for_each_row(client):
    content = b"plan,body\nGo home.,Jo left.\nStay in.,Al ran."
    params = {"name": "a.csv", "text_column": "body"}
    answer = client.post("/v1/files", params=params, content=content).json()
    assert (answer["format"], answer["texts"]) == ("table", ["Jo left.", "Al ran."])


def upload(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def test_the_page_takes_text_and_a_probe_and_keeps_its_answer_true(
    client, adviser, dialogues, open_page
):
    page = open_page(str(client.base_url))
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("button", name="Get a plan").click()
    assert "Paste or upload" in page.get_by_role("alert").inner_text()
    page.get_by_label("Paste text").fill(dialogues[0].strip())
    files = [upload(f"{n}.txt", text.encode("utf-16")) for n, text in enumerate(dialogues[1:])]
    page.get_by_label("upload").set_input_files([*files, upload("<b>.pdf", b"%PDF-1.4")])
    probe = load_corpus("sample-dialogue").documents[:2]
    lines = (json.dumps({key: getattr(d, key) for key in ("sentences", "clusters")}) for d in probe)
    page.get_by_label("a probe").set_input_files([upload("p.jsonl", "\n".join(lines).encode())])
    page.get_by_label("Single people").check()
    page.get_by_label("Budget", exact=True).fill("-2")
    page.get_by_role("button", name="Get a plan").click()
    page.get_by_text("The budget must be greater than 0.").wait_for()
    assert page.inner_text("#files-read li").startswith("Not used: <b>.pdf is a PDF")
    assert page.inner_text("#files-count") == f"{len(files)} files read, 1 refused."
    unread = {
        "t.csv": b"a,b\nJo left.,Al ran.",
        "j": b'{"a": "Jo"}',
        "x": b"<html><p>Jo</p></html>",
    }
    page.get_by_label("upload").set_input_files([upload(*each) for each in unread.items()])
    page.get_by_text(f"{len(files)} files read, 4 refused.").wait_for()
    assert "--" not in page.inner_text("#files-read")
    for name in unread:
        page.get_by_role("button", name=f"Remove {name}").click()
    page.reload()
    page.get_by_text(f"{len(files)} files read, 1 refused.").wait_for()
    assert page.get_by_label("Paste text").input_value() == dialogues[0].strip()

    page.get_by_label("Budget", exact=True).fill("2")
    page.get_by_role("button", name="Get a plan").click()
    page.locator("#advice").wait_for()
    plain = [Document("", each.sentences, clusters=each.clusters) for each in probe]
    advice = adviser.about_texts(dialogues, ask(hours=2, entities="people"), plain)
    assert page.inner_text("#headline") == advice.verdict
    assert page.text_content("#curve .value") == f"{100 * advice.expected_f1:.1f}"
    assert advice.probe.explanation in page.inner_text("#probe-result")
    assert "taken to be English" in page.inner_text("#next")
    prose = " ".join(page.locator("#advice :is(p, li, td, dd)").all_text_contents())
    assert " --" not in prose and "general" not in prose
    assert page.inner_text("#command") == advice.command
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.get_by_text("API reference").click()
    page.get_by_text("/domains", exact=False).first.wait_for()
    page.go_back()
    page.locator("#advice").wait_for()
    assert page.inner_text("#command") == advice.command
    assert page.get_by_label("Single people").is_checked()
    page.get_by_label("Budget", exact=True).fill("3")
    assert page.locator("#advice").is_hidden() and "has changed" in page.inner_text("#waiting")


def test_the_page_shows_a_known_domain_and_gives_its_results(client, adviser, open_page, tmp_path):
    page = open_page(str(client.base_url))
    page.get_by_label("already studied").check()
    assert page.get_by_label("Paste text").is_hidden()
    page.locator("[name=domain]").select_option("gum-voyage")
    page.get_by_text("Costs and limits").click()
    page.get_by_label("milliseconds").fill("0.1")
    page.get_by_role("button", name="Get a plan").click()
    page.get_by_text("No interval met").wait_for()
    assert page.locator("#probe-offer").is_hidden()
    rows = adviser.evidence_for().table.query("domain == 'gum-voyage'")
    plans = compare_plans(rows, spans=300)
    assert page.locator("#advice svg").count() == 1
    assert "(Travel guides)" in page.inner_text("[name=domain]")
    page.get_by_text("The trials on this corpus").click()
    assert page.locator("#penalty tbody tr").count() == rows["strategy"].nunique()
    with page.expect_download() as download:
        page.get_by_text("Download every trial").click()
    download.value.save_as(tmp_path / "results.csv")
    again = compare_plans(read_results(tmp_path / "results.csv"), spans=300)
    assert list(again["final_f1"]) == pytest.approx(list(plans["final_f1"]))
