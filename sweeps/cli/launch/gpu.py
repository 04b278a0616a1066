"""`corefsweep gpu`: check a machine's or a cluster's GPUs before a sweep."""

import logging
from typing import Annotated

from cyclopts import Parameter, validators

from sweeps.cli.flags.model_argument import model_file

logger = logging.getLogger(__name__)

Count = Annotated[int, Parameter(validator=validators.Number(gte=1))]


def gpu(
    *, model: str = "general", documents: Count = 20, words: Count = 2000, spans: Count = 300
) -> int:
    """Do a sweep's kinds of work on each node's GPUs and on one core, and compare them.

    It exits 1 if a GPU disagrees with the CPU. On a cluster, submit it as a job.

    Parameters
    ----------
    model
        A shipped model's name, or a model's file.
    documents
        Documents in the pool, which are made of the built-in sample's text.
    words
        Words in each document.
    spans
        Spans labelled in the trial.
    """
    import pandas as pd

    from coref.models.store import read_model
    from coref.settings import TrialSettings
    from ray_jobs.cells.device_check import sample_split
    from ray_jobs.execution.gpu_check import check_gpus

    given = read_model(model_file(model) or model), sample_split(documents, words)
    lines, agrees = [], True
    for heading, rows in check_gpus(*given, TrialSettings(spans=spans)):
        table = pd.DataFrame(
            {
                "one core, s": f"{row.cpu_seconds:.2f}",
                "here, s": f"{row.seconds:.2f}",
                "speed-up": f"{row.cpu_seconds / row.seconds:.1f}",
                "beside the CPU": row.agreement,
                "agrees": "yes" if row.agrees else "NO",
                "repeats": "yes" if row.repeats else "no",
            }
            for row in rows
        ).set_axis([row.task for row in rows])
        lines += [heading, table.to_string(), ""]
        agrees &= all(row.agrees for row in rows)
    print("\n".join(lines[:-1]))
    if not agrees:
        logger.error("a GPU disagrees with the CPU; until that is mended, use `device: cpu`")
    return 0 if agrees else 1
