"""`corefsweep up` and `corefsweep ui`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ray_jobs.services import Service


def up(*, ray_port: int = 8265, mlflow_port: int = 5000, api_port: int = 8000) -> None:
    """Serve a Ray head, the MLflow UI and the recommender on this machine alone, until Ctrl-C.

    Parameters
    ----------
    ray_port
        The port of Ray's dashboard, to which jobs are submitted.
    mlflow_port
        The port of the MLflow UI.
    api_port
        The port of the recommender's page and API.
    """
    from ray_jobs.services import Service, ray_head, serve

    command = [sys.executable, "-m", "sweeps.cli", "serve", f"--port={api_port}"]
    serve(
        [
            ray_head(ray_port),
            *_mlflow(mlflow_port),
            Service("Recommender", api_port, "/health", command),
        ]
    )


def ui(*, port: int = 5000) -> None:
    """Serve the MLflow UI on this machine alone, until Ctrl-C.

    Parameters
    ----------
    port
        The port to listen on.
    """
    from ray_jobs.services import serve

    if services := _mlflow(port):
        serve(services)


def _mlflow(port: int) -> list[Service]:
    """None is needed where MLFLOW_TRACKING_URI names a server, which has the UI."""
    from ray_jobs.services import mlflow_server
    from ray_jobs.tracking.store import is_server, shown_uri

    if is_server():
        print(f"MLflow: {shown_uri()}", flush=True)
        return []
    return [mlflow_server(port)]
