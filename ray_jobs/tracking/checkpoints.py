"""A run's steps as artifacts. MLflow cannot append to one, so a long run's are written in parts.

`steps.jsonl` always has the first steps, and has them all once the run has stopped.
"""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from ray_jobs.cells.protocol import Step
from ray_jobs.tracking.layout import STEPS_FILE
from ray_jobs.tracking.store import retry

if TYPE_CHECKING:
    from mlflow import MlflowClient

STEPS_IN_A_PART = 10

_PARTS_FOLDER = "step-parts"


def write_steps(client: MlflowClient, run_id: str, steps: Sequence[Step], stored: int = 0) -> None:
    """Upload the steps after the first `stored`, which the run has. With 0, all go in one file."""
    if stored < STEPS_IN_A_PART:
        client.log_text(run_id, _lines(steps), STEPS_FILE)
        return
    for start in range(stored - stored % STEPS_IN_A_PART, len(steps), STEPS_IN_A_PART):
        client.log_text(run_id, _lines(steps[start : start + STEPS_IN_A_PART]), _part(start))


def fetch_steps(client: MlflowClient, run_id: str, most: int | None) -> tuple[Step, ...]:
    """A run's steps, up to the first that is missing or damaged. `most` saves looking further."""
    steps = _parsed(retry(partial(_download, client, run_id, STEPS_FILE)))
    while len(steps) >= STEPS_IN_A_PART and (most is None or len(steps) < most):
        part = _parsed(retry(partial(_download, client, run_id, _part(len(steps)))))
        if not (more := part[len(steps) % STEPS_IN_A_PART :]):
            break
        steps += more
    return tuple(steps)


def _part(step: int) -> str:
    return f"{_PARTS_FOLDER}/{step // STEPS_IN_A_PART:04}.jsonl"


def _lines(steps: Sequence[Step]) -> str:
    return "".join(step.model_dump_json() + "\n" for step in steps)


def _download(client: MlflowClient, run_id: str, name: str) -> bytes:
    """Empty if the run has no such file."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            return Path(client.download_artifacts(run_id, name, folder)).read_bytes()
        except Exception:
            listing = client.list_artifacts(run_id, name.rpartition("/")[0] or None)
            if any(artifact.path == name for artifact in listing):
                raise
            return b""


def _parsed(content: bytes) -> list[Step]:
    steps = []
    for line in content.splitlines():
        try:
            steps.append(Step.model_validate_json(line))
        except ValidationError:
            break
    return steps
