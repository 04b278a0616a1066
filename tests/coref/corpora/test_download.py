import hashlib
import logging
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from coref.corpora import download
from coref.errors import CorpusError

CONTENTS = {"a.conll": b"Hi\t(1)\n", "deep/b.conll": b"Bye\t(1)\n"}
FILES = [
    download.PinnedFile(path, len(content), hashlib.sha256(content).hexdigest())
    for path, content in CONTENTS.items()
]


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A loopback server of `CONTENTS`, and an empty home. `refusals` come before a.conll."""
    monkeypatch.delenv("COREFSWEEP_MIRROR", raising=False)
    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder, requests = tmp_path / "site" / "tiny", []
    refusals, pauses = [], []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=pauses.append))
    for path, content in CONTENTS.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if not (refusals and self.path == "/a.conll"):
                return super().do_GET()
            status, headers = refusals.pop(0)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

        def log_message(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        fetch = partial(download.fetch, "tiny", address, FILES, "Licence: ours")
        yield SimpleNamespace(
            folder=folder,
            requests=requests,
            fetch=fetch,
            server=server,
            refusals=refusals,
            pauses=pauses,
        )
        server.shutdown()


def test_files_are_downloaded_once_under_their_licence(site, tmp_path, caplog):
    caplog.set_level(logging.INFO, "coref")
    root = site.fetch()
    assert root == site.fetch() == tmp_path / "home" / "corpora" / "tiny"
    assert {path: (root / path).read_bytes() for path in CONTENTS} == CONTENTS
    assert sorted(site.requests) == ["/a.conll", "/deep/b.conll"]
    assert caplog.text.count("Licence: ours") == 1


def test_only_a_damaged_file_is_downloaded_again(site):
    damaged = site.fetch() / "a.conll"
    damaged.write_bytes(b"Hi\t(2)\n")
    site.fetch()
    assert (damaged.read_bytes(), site.requests[2:]) == (CONTENTS["a.conll"], ["/a.conll"])


def test_a_wrong_checksum_leaves_nothing_behind(site):
    (site.folder / "deep/b.conll").write_bytes(b"changed")
    with pytest.raises(CorpusError, match=r"b\.conll arrived with the wrong checksum"):
        site.fetch()
    assert not list((download.local_folder("tiny") / "deep").iterdir())


def test_a_file_that_is_gone(site):
    (site.folder / "a.conll").unlink()
    with pytest.raises(CorpusError, match=r"a\.conll: HTTP 404.*COREFSWEEP_MIRROR"):
        site.fetch()


def test_a_busy_server_is_asked_again_after_the_pause_that_it_names(site):
    site.refusals += [(429, {"Retry-After": "17"}), (502, {}), (503, {"Retry-After": "40"})]
    assert (site.fetch() / "a.conll").read_bytes() == CONTENTS["a.conll"]
    assert site.pauses == [17, 2, 40]


def test_a_download_that_gave_up_resumes(site):
    (site.fetch() / "a.conll").unlink()
    site.refusals += [(429, {})] * 6
    with pytest.raises(CorpusError, match=r"HTTP 429\. The same command resumes"):
        site.fetch()
    assert (site.fetch() / "a.conll").read_bytes() == CONTENTS["a.conll"]
    assert site.requests[2:] == ["/a.conll"] * 7


def test_a_server_that_is_gone(site):
    site.server.shutdown()
    site.server.server_close()
    with pytest.raises(CorpusError, match=r"connection failed.*COREFSWEEP_MIRROR"):
        site.fetch()


def test_a_home_that_cannot_be_written(site, tmp_path):
    (tmp_path / "home").touch()
    with pytest.raises(CorpusError, match=r"cannot write.*COREFSWEEP_HOME"):
        site.fetch()


def test_a_mirror_is_checked_and_never_falls_back_on_the_network(site, monkeypatch):
    monkeypatch.setenv("COREFSWEEP_MIRROR", str(site.folder.parent))
    assert site.fetch() == site.folder
    (site.folder / "a.conll").write_bytes(b"changed")
    with pytest.raises(CorpusError, match=r"a\.conll has the wrong checksum"):
        site.fetch()
    (site.folder / "a.conll").unlink()
    with pytest.raises(CorpusError, match=r"a\.conll is missing"):
        site.fetch()
    assert not site.requests
