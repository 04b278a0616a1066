"""How long a cell will take, judged by its work and by the speed of similar cells."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from ray_jobs.cells.protocol import Description

Likeness = tuple[str, ...]
"""What decides a cell's speed, the weightiest first."""

SAME_RECIPE = 2
"""How much of a `Likeness` two cells share if they have the same kind, system and recipe."""

ENCODING: Likeness = ("encoding",)


@dataclass(frozen=True)
class Work:
    """How much a cell has to compute. The unit is arbitrary, and `Timings` turns it into time."""

    steps: tuple[float, ...]
    encoding: float = 0.0
    """The work on texts that this cell is the first to need, which comes before its steps."""
    is_comparable: bool = True
    """Whether all kinds of cell have this unit. If not, only its own kind can time the cell."""

    @classmethod
    def unknown(cls, description: Description) -> Self:
        """One unit for each step, for a kind of cell whose work nothing counts."""
        return cls((1.0,) * description.expected_steps, is_comparable=False)

    def of_step(self, position: int) -> float:
        """The work of a step. One beyond those expected has the work of the last."""
        return self.steps[min(position, len(self.steps) - 1)]


def likeness(kind: str, params: Mapping[str, str]) -> Likeness:
    """The `Likeness` of a cell of this kind and these params."""
    rolls_back = params.get("rollback", "0") not in ("0", "1")
    return (
        " ".join((kind, params.get("system", ""), "rollback" * rolls_back)),
        params.get("fine_tuning", "").partition("(")[0],
        *(params.get(name, "") for name in ("annotator", "strategy", "domain")),
    )


def is_typical(metrics: Mapping[str, float]) -> bool:
    """Whether a step's time says anything of others. Cycle 0 fits nothing, and trials share it."""
    return metrics.get("cycle") != 0


class Timings:
    """The seconds that a unit of work has taken, for each `Likeness`."""

    def __init__(self) -> None:
        self._seconds: defaultdict[Likeness, float] = defaultdict(float)
        self._work: defaultdict[Likeness, float] = defaultdict(float)

    def add(self, like: Likeness, seconds: float, work: float, is_comparable: bool = True) -> None:
        """Count some work, and the time that it took."""
        for length in range(not is_comparable, len(like) + 1):
            self._seconds[like[:length]] += seconds
            self._work[like[:length]] += work

    def rate(self, like: Likeness, shared: int = 0) -> float | None:
        """The seconds a unit of the most similar cells, or None if none share this much of it."""
        for length in range(len(like), shared - 1, -1):
            if work := self._work.get(like[:length]):
                return self._seconds[like[:length]] / work
        return None
