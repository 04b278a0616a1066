"""Divides a launch's cells by the actors that they need. One phase ends before the next starts."""

from collections.abc import Iterator, Sequence

from ray_jobs.cells.online import LatencyCell
from ray_jobs.cells.protocol import Cell
from ray_jobs.cluster import gpus
from ray_jobs.cluster.resources import Resources


def phases(cells: Sequence[Cell], given: Resources) -> Iterator[tuple[list[Cell], Resources]]:
    """Cells that share GPUs, then those that own one, then latency cells one at a time."""
    timed = [cell for cell in cells if isinstance(cell, LatencyCell)]
    rest = [cell for cell in cells if not isinstance(cell, LatencyCell)]
    owners = [cell for cell in rest if cell.trains_encoder]
    if owners and given.shares_gpus and gpus.has_usable_gpu():
        rest = [cell for cell in rest if not cell.trains_encoder]
    else:
        owners = []
    if rest:
        yield rest, given
    if owners:
        yield [*owners], given.model_copy(update={"trials_per_gpu": 1})
    if timed:
        alone = {"actors": 1, "trials_per_gpu": 1, "device": timed[0].device}
        yield [*timed], given.model_copy(update=alone)
