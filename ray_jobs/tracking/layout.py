"""How a sweep is stored: the names and encodings that the writer and the reader share.

A run's metrics are for MLflow's charts. Reading them back takes a request for each run and metric,
so the same numbers are also kept in a tag, which comes with a search of a thousand runs.
"""

import json
import socket
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from coref.storage import digest, home
from ray_jobs.cells.protocol import Step

FORMAT_VERSION = "2"

# Tags of the experiment.
FORMAT = "corefsweep.format"
DRIVER = "corefsweep.driver"
# Without this, MLflow's UI takes an experiment for one of traces, and hides its runs.
TRAINING_KIND = {"mlflow.experimentKind": "custom_model_development"}
EXPERIMENT_TAGS = {FORMAT: FORMAT_VERSION, **TRAINING_KIND}

# Tags of a cell's run.
IDENTITY = "corefsweep.cell"
CONDITIONS = "corefsweep.conditions"
CURVE = "corefsweep.curve"
PLACEMENT = "corefsweep.placement"
ERROR = "corefsweep.error"
WORK = "corefsweep.work"
"""How much the cell was expected to compute, by which its time can be set beside another's."""
DESCRIPTION = "mlflow.note.content"
DESCRIBED = "corefsweep.described"
"""A hash of the description that a launch wrote, by which one that a user has edited is known."""
PLAN_NAME = "plan"
"""The same for a plan's seeds in one domain, to group them by."""

# The kind of a run that has a plan's mean curves, and the tag that says of which trials.
MEAN = "mean"
MEAN_OF = "corefsweep.mean_of"

# Tags of the summary run, which has SUMMARY for its kind and its identity.
SUMMARY = "summary"
GRID = "corefsweep.plan"
"""The grid as the latest launch declared it: the conditions that hold, and the number of cells."""
REPORTED = "corefsweep.reported"

# Tags of a logged model.
MODEL_KEY = "corefsweep.model"
BEST_OF = "best_plan_of"

KIND_PARAM = "kind"
STEPS_FILE = "steps.jsonl"
TRACEBACK_FILE = "traceback.txt"

_TAG_LENGTH = 5000


def compact_json(value: object) -> str:
    """JSON with no spaces."""
    return json.dumps(value, separators=(",", ":"))


def split_into_tags(name: str, text: str) -> dict[str, str]:
    """Cut a text into tags that MLflow will take. A short tag, maybe empty, ends the text."""
    starts = range(0, len(text) + 1, _TAG_LENGTH)
    return {f"{name}.{index}": text[at : at + _TAG_LENGTH] for index, at in enumerate(starts)}


def join_tags(name: str, tags: Mapping[str, str]) -> str:
    """The text that `split_into_tags` cut up."""
    pieces = []
    for index in count():
        pieces.append(tags.get(f"{name}.{index}", ""))
        if len(pieces[-1]) < _TAG_LENGTH:
            break
    return "".join(pieces)


def encode_curve(steps: Sequence[Step]) -> str:
    """The steps' metrics, a line of JSON each."""
    return "".join(compact_json(step.metrics) + "\n" for step in steps)


def extend_curve(tags: Mapping[str, str], steps: Sequence[Step]) -> dict[str, str]:
    """The curve's tags with these steps added, in place of any last line that was cut short."""
    earlier = join_tags(CURVE, tags)
    return split_into_tags(CURVE, earlier[: earlier.rfind("\n") + 1] + encode_curve(steps))


def decode_curve(text: str) -> list[dict[str, float]]:
    """The metrics of each step. A last line that was cut short does not count."""
    return json.loads(f"[{','.join(text.split(chr(10))[:-1])}]")


def run_page(experiment_id: str, run_id: str) -> str:
    """The address of a run within MLflow's UI."""
    return f"#/experiments/{experiment_id}/runs/{run_id}"


def launch_folder(uri: str, name: str) -> Path:
    """Where this machine keeps the lock and the undelivered results of a store's sweep."""
    return home() / "launches" / digest(uri, name)


def holder(of_home: Path) -> str:
    """The name that a launch from this COREFSWEEP_HOME writes in the tag `DRIVER`."""
    return f"{socket.gethostname()} {home_mark(of_home)}"


def home_mark(of_home: Path) -> str:
    """The part of a holder's name that stands for its COREFSWEEP_HOME."""
    return digest(str(of_home))[:8]
