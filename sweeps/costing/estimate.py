"""The time, memory and disk that a sweep's unfinished cells need on one machine."""

import heapq
import logging
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from coref.devices import cuda_problem
from coref.document import Text
from coref.encoding.cache import FeatureCache
from coref.encoding.hub import encoder_files, feature_size, fetch_encoder
from coref.storage import digest
from ray_jobs.cells.online import LatencyCell
from ray_jobs.cells.protocol import Cell
from ray_jobs.cells.trained_models import TrainedModel
from ray_jobs.cells.workspace import Workspace
from ray_jobs.cluster.resources import Allocation, Resources, allocate
from ray_jobs.execution.timings import SAME_RECIPE, Likeness, likeness
from ray_jobs.tracking.reader import StoredSweep, recent_runs
from sweeps.costing.measured import ran_on_gpu, timings_of
from sweeps.costing.sample import Sampler
from sweeps.costing.work import (
    SCORE_SPANS,
    Reading,
    encoder_of,
    encoding_work,
    readings,
    stages_of,
    words,
    words_with_activations,
    work_of,
)
from sweeps.planning.sweep import PlannedSweep

logger = logging.getLogger(__name__)

START_AND_REPORT_SECONDS = 30
ACTOR_START_SECONDS = 10

# In bytes.
DRIVER_AND_RAY = 1.1e9
ACTOR = 1e9
"""Besides its encoder."""
COPIES_IN_TRAINING = 4
"""An encoder that is being trained takes this many times the size of its weights."""
SHORTLIST_OF_A_WORD = 4_500
ACTIVATIONS_OF_A_WORD = 5_000
RECORD_OF_A_STEP = 40_000


@dataclass(frozen=True)
class Machine:
    cores: int
    gpus: int

    @classmethod
    def here(cls) -> "Machine":
        """The cores that this process may use, and the GPUs that torch can."""
        import torch
        from ray._private.utils import get_num_cpus

        gpus = 0 if cuda_problem() else torch.cuda.device_count()
        return cls(max(1, get_num_cpus(override_docker_cpu_warning=True)), gpus)

    def actors(self, resources: Resources) -> int:
        """How many cells run at once. Raises `ClusterError` if not even one can."""
        nodes = [{"CPU": self.cores, "GPU": self.gpus}]
        slots = allocate(resources, nodes).slots(nodes)
        return min(slots, resources.actors or slots)


@dataclass
class Part:
    """The cells of one kind and recipe, or the encoding of texts."""

    cells: int = 0
    seconds: float | None = 0.0
    """Of one actor. None if nothing could time it."""
    device: str = "CPU"
    timed_by: str = ""


@dataclass
class Estimate:
    """What running the unfinished cells takes. Sizes are in bytes."""

    parts: dict[str, Part] = field(default_factory=dict)
    wall_seconds: float = START_AND_REPORT_SECONDS
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """By `Part.device`: the time of all the cores, or of all the GPUs."""
    actors: int = 1
    memory: float = 0
    disk: float = 0


UNTIMED_GPU = "CPU, for want of a GPU"
"""The device of work that is meant for a GPU, when none has been timed. Its time is one core's."""


class Estimator:
    """Costs a planned sweep. It samples whatever the store has not measured."""

    def __init__(self, planned: PlannedSweep, sweep: StoredSweep, machine: Machine) -> None:
        self._spec, self._sweep, self._machine = planned.spec, sweep, machine
        self._uses_gpus = bool(machine.gpus) and planned.spec.device != "cpu"
        self._pending = [c for c in planned.cells if not sweep.is_finished(c.description.identity)]
        self._work = work_of(planned.cells)
        runs = {run.run_id: run for run in (*recent_runs(), *sweep.runs)}.values()
        self._stored = {
            on_gpu: timings_of((run for run in runs if ran_on_gpu(run) == on_gpu), self._work)
            for on_gpu in (False, True)
        }
        cores = planned.spec.cpus_per_trial
        self._samplers = {False: Sampler(Allocation(cores, 0))}
        if self._uses_gpus and not cuda_problem():
            self._samplers[True] = Sampler(Allocation(cores, 1))
        self._sampled: dict[tuple[Likeness, bool], float | None] = {}
        self._result = Estimate()

    def estimate(self) -> Estimate:
        """Cost the encoding, and then each group of cells that a launch runs together."""
        result = self._result
        phases = [(cells, self._machine.actors(needs)) for cells, needs in self._phases() if cells]
        self._cost_encoding(self._missing_features(), actors=phases[0][1])
        for cells, actors in phases:
            self._cost_cells(cells, actors)
        return result

    def _phases(self) -> list[tuple[list[Cell], Resources]]:
        """As in `ray_jobs.execution.capacity.phases`, for a machine that may not be this one."""
        spec = self._spec
        timed: list[Cell] = [cell for cell in self._pending if isinstance(cell, LatencyCell)]
        rest = [cell for cell in self._pending if not isinstance(cell, LatencyCell)]
        owning = spec.model_copy(update={"trials_per_gpu": spec.trials_per_gpu or 1})
        return [
            ([cell for cell in rest if not self._is_on_gpu(cell)], spec),
            ([cell for cell in rest if self._is_on_gpu(cell)], owning),
            (timed, spec.model_copy(update={"actors": 1})),
        ]

    def _is_on_gpu(self, cell: Cell) -> bool:
        needs_one = cell.trains_encoder or isinstance(cell, LatencyCell)
        return self._uses_gpus and (needs_one or not self._spec.shares_gpus)

    def _missing_features(self) -> list[tuple[FeatureCache, list[Text]]]:
        """Each cache of features that the cells need, with the texts that it lacks here."""
        caches: dict[Hashable, FeatureCache] = {}
        texts: dict[str, tuple[FeatureCache, dict[str, Text]]] = {}
        every = (each for cell in self._pending for each in readings(cell))
        for reading in {(r.source.model.key, r.mask, id(r.texts)): r for r in every}.values():
            key = reading.source.model.key, reading.mask, reading.stage.quick
            features = caches[key] = caches.get(key) or self._features(reading)
            _, own = texts.setdefault(digest(features.cache_key), (features, {}))
            own |= {text.text_hash: text for text in reading.texts}
        # Features that are cached here are of no use to a GPU elsewhere.
        is_elsewhere = self._uses_gpus and True not in self._samplers
        return [
            (features, lacking)
            for features, own in texts.values()
            if (lacking := [*own.values()] if is_elsewhere else features.missing(own.values()))
        ]

    def _features(self, reading: Reading) -> FeatureCache:
        inputs = {need.key: need.value for need in reading.source.needs}
        workspace = Workspace(inputs.__getitem__, Allocation(1, int(True in self._samplers)))
        if isinstance(reading.source, TrainedModel):
            return FeatureCache(reading.encoder, workspace.device)
        model = reading.stage.load(reading.source, workspace)
        return model.with_mask(reading.encoder.mask).features

    def _cost_encoding(
        self, missing: Sequence[tuple[FeatureCache, list[Text]]], actors: int
    ) -> None:
        result, on_gpu = self._result, True in self._samplers
        device = "GPU" if on_gpu else UNTIMED_GPU if self._uses_gpus else "CPU"
        rates: dict[str, float] = {}
        seconds = 0.0
        for features, texts in missing:
            encoder = features.settings
            if encoder.name not in rates:
                logger.info("timing a sample: encoding by %s", encoder.name)
                rates[encoder.name] = self._samplers[on_gpu].encoding(features, texts)
            seconds += rates[encoder.name] * words(texts) * (encoding_work(encoder) + SCORE_SPANS)
            result.disk += words(texts) * (2 * feature_size(encoder) + SHORTLIST_OF_A_WORD)
        if missing:
            total = sum(words(texts) for _, texts in missing)
            result.parts[f"encoding {total:,} words"] = Part(0, seconds, device, "a sample")
            result.seconds[device] += seconds * (
                self._spec.cpus_per_trial if device == "CPU" else 1
            )
            if device != UNTIMED_GPU:
                result.wall_seconds += seconds / (self._machine.gpus if on_gpu else actors)

    def _cost_cells(self, cells: Sequence[Cell], actors: int) -> None:
        """Give each cell, in the launch's order, to the actor that is free first."""
        result, spec = self._result, self._spec
        ends = [float(ACTOR_START_SECONDS)] * min(actors, len(cells))
        result.seconds["CPU"] += sum(ends)
        for cell in cells:
            description = cell.description
            run = self._sweep.every_run.get(description.identity)
            left = self._work[description.identity].steps[len(run.curve) if run else 0 :]
            like = likeness(description.kind, description.params)
            rate, device, timed_by = self._rate(cell, like, self._is_on_gpu(cell))
            name = ", ".join(" ".join(like[:SAME_RECIPE]).split())
            part = result.parts.setdefault(name, Part(0, 0.0, device, timed_by))
            part.cells += 1
            result.disk += RECORD_OF_A_STEP * len(left)
            result.disk += ACTIVATIONS_OF_A_WORD * words_with_activations(cell)
            if rate is None or part.seconds is None:
                part.seconds = None
                continue
            part.seconds += (seconds := rate * sum(left))
            share = spec.cpus_per_trial if device == "CPU" else 1 / (spec.trials_per_gpu or 1)
            result.seconds[device] += seconds * share
            if device != UNTIMED_GPU:
                heapq.heapreplace(ends, ends[0] + seconds)
        result.wall_seconds += max(ends)
        result.actors = max(result.actors, len(ends))
        result.memory = max(result.memory, DRIVER_AND_RAY + len(ends) * _actor_memory(cells))

    def _rate(self, cell: Cell, like: Likeness, on_gpu: bool) -> tuple[float | None, str, str]:
        """The seconds that a unit of the cell's work takes, on which device, and who says so."""
        device = "GPU" if on_gpu else "CPU"
        if (rate := self._stored[on_gpu].rate(like, SAME_RECIPE)) is not None:
            return rate, device, "earlier runs"
        if on_gpu not in self._samplers:
            rate, _, timed_by = self._rate(cell, like, on_gpu=False)
            return rate, UNTIMED_GPU, timed_by
        if (key := (like[:SAME_RECIPE], on_gpu)) not in self._sampled:
            self._sampled[key] = self._sample(cell, on_gpu)
        return self._sampled[key], device, "a sample"

    def _sample(self, cell: Cell, on_gpu: bool) -> float | None:
        try:
            return self._samplers[on_gpu].cell(cell)
        except Exception as error:  # A user's recipe may raise anything, and quote their text.
            logger.warning("the sample raised %s, and so may the cell", type(error).__name__)
            return None


def _actor_memory(cells: Sequence[Cell]) -> float:
    """The most that an actor holds for any of these cells, but for the caches that it maps."""
    needs = {(encoder_of(s.source), cell.trains_encoder) for cell in cells for s in stages_of(cell)}
    sizes = [
        max(path.stat().st_size for path in encoder_files(fetch_encoder(encoder)))
        * (COPIES_IN_TRAINING if is_trained else 1)
        for encoder, is_trained in needs
    ]
    return ACTOR + max(sizes, default=0)
