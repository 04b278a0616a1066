"""Which failures of MLflow's real artifact clients are worth waiting for."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ray_jobs.cluster.loopback import MLFLOW_ENVIRONMENT
from ray_jobs.errors import OutageError, TrackingError
from ray_jobs.tracking import store


@pytest.fixture
def failed_upload(tmp_path, monkeypatch):
    """Gives the error of an upload to an artifact store."""
    settings = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "no_proxy": "127.0.0.1"}
    for name, value in (MLFLOW_ENVIRONMENT | settings).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(store, "_ATTEMPTS", 1)
    (tmp_path / "report.txt").touch()

    def failed_upload(uri):
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        with pytest.raises(TrackingError) as raised:
            store.retry(lambda: get_artifact_repository(uri).log_artifacts(str(tmp_path)))
        return raised.value

    return failed_upload


@pytest.mark.parametrize("status", [401, 403, 413, 429, 503])
def test_a_refused_upload_is_no_outage(failed_upload, status):
    class Handler(BaseHTTPRequestHandler):
        def do_PUT(self):
            self.send_error(status)

        do_GET = do_PUT

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        error = failed_upload(f"http://127.0.0.1:{server.server_port}/artifacts")
        server.shutdown()
    assert isinstance(error, OutageError) == (status in (429, 503))
    assert str(status) in str(error).rpartition("mlflow.db")[2]


def test_s3_without_boto3_is_no_outage(failed_upload, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    error = failed_upload("s3://bucket/runs")
    assert not isinstance(error, OutageError) and "boto" in str(error).rpartition("mlflow.db")[2]
