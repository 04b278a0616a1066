"""`corefsweep up` and `corefsweep ui`: servers on this machine."""

import sys

from ray_jobs.services import Service, mlflow_server, ray_head, serve
from ray_jobs.tracking.store import is_server, shown_uri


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
    command = [sys.executable, "-m", "sweeps.cli", "serve", f"--port={api_port}"]
    recommender = Service("Recommender", api_port, "/health", command)
    serve([ray_head(ray_port), *_mlflow(mlflow_port), recommender])


def ui(*, port: int = 5000) -> None:
    """Serve the MLflow UI on this machine alone, until Ctrl-C.

    Parameters
    ----------
    port
        The port to listen on.
    """
    if services := _mlflow(port):
        serve(services)


def _mlflow(port: int) -> list[Service]:
    """The MLflow server to start, or none if MLFLOW_TRACKING_URI names one already."""
    if is_server():
        print(f"MLflow: {shown_uri()}", flush=True)
        return []
    return [mlflow_server(port)]
