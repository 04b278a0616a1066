"""Compares each GPU node with one CPU core, in both of the ways that a sweep uses a GPU."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from coref.corpora import Split
from coref.devices import cuda_problem
from coref.models.store import SavedModel
from coref.settings import TrialSettings
from ray_jobs.cells.device_check import ENCODING, STEP, Measures, measure
from ray_jobs.cells.source_models import SharedModel
from ray_jobs.cluster import connection, gpus
from ray_jobs.cluster.resources import Allocation
from ray_jobs.errors import ClusterError
from ray_jobs.execution.capacity import run_task

logger = logging.getLogger(__name__)

LEAST_COSINE = {ENCODING: 0.98, STEP: 0.9}
MOST_F1_APART = 0.05
"""Wide, since devices draw other dropout masks, and rounding changes which spans a trial picks."""

_OWNED, _SHARED = Allocation(1, 1), Allocation(1, 0, encodes_only=True)


@dataclass(frozen=True)
class Comparison:
    """One task on a GPU, beside the same on the CPU."""

    task: str
    cpu_seconds: float
    seconds: float
    agreement: str
    agrees: bool
    repeats: bool


def check_gpus(
    model: SavedModel, split: Split, trial: TrialSettings
) -> Iterator[tuple[str, list[Comparison]]]:
    """Yield a heading and the comparisons, for each node's GPUs shared and then for one owned.

    Raises `ClusterError` if there is no GPU, or if torch cannot use a node's.
    """
    if connection.is_local() and (problem := cuda_problem()):
        raise ClusterError(f"there is no GPU to check: {problem}")
    source = SharedModel.of(model)
    inputs = {need.key: need.value for need in source.needs}
    with connection.connected():
        if not gpus.has_usable_gpu():
            raise ClusterError("there is no GPU to check: the cluster has none that torch can use")
        if not gpus.live_gpu_nodes():
            run_task(_OWNED, bool)  # The autoscaler adds a node for it.
        cpu: Measures | None = None

        def run(allocation: Allocation, node: str, host: str) -> list[Measures]:
            logger.info("measuring on %s, with %s", host, allocation)
            given = source, inputs, allocation, split, trial, cpu.records if cpu else ()
            found = run_task(allocation, measure, *given, node=node)
            if isinstance(found, ClusterError):
                raise ClusterError(f"torch cannot use the GPUs of {host}: {found}")
            return found

        for node, host in gpus.live_gpu_nodes().items():
            cpu = cpu or run(Allocation(1, 0), node, host)[0]
            for way, allocation in (("GPUs shared", _SHARED), ("one GPU owned", _OWNED)):
                first, again = run(allocation, node, host)
                yield f"{host}, {way}: {first.device}", compare(cpu, first, again)


def compare(cpu: Measures, first: Measures, again: Measures) -> list[Comparison]:
    """Each task of two runs on a GPU, against the CPU's. NaN agrees with nothing."""
    rows = []
    for task, result in first.results.items():
        expected, repeated = cpu.results[task], again.results[task]
        if isinstance(result, Tensor):
            cosine = _lowest_cosine(result, torch.as_tensor(expected))
            agreement, agrees = f"lowest cosine {cosine:.4f}", cosine >= LEAST_COSINE[task]
        else:
            agreement = f"F1 {100 * result:.1f} against {100 * expected:.1f}"
            agrees = abs(result - float(expected)) <= MOST_F1_APART
        repeats = torch.equal(torch.as_tensor(result), torch.as_tensor(repeated))
        seconds = cpu.seconds[task], again.seconds[task]
        rows.append(Comparison(task, *seconds, agreement, agrees, repeats))
    return rows


def _lowest_cosine(one: Tensor, other: Tensor) -> float:
    return torch.cosine_similarity(one.double(), other.double(), -1).min().item()
