"""How long cells will take, judged by the steps that have been measured."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping


class Timings:
    def __init__(self) -> None:
        self._seconds: defaultdict[tuple[str, ...], float] = defaultdict(float)
        self._steps: Counter[tuple[str, ...]] = Counter()

    def add(self, kind: str, params: Mapping[str, str], seconds: Iterable[float]) -> None:
        """Count the `seconds` of each of a cell's steps."""
        seconds = list(seconds)
        for key in _likeness(kind, params):
            self._seconds[key] += sum(seconds)
            self._steps[key] += len(seconds)

    def step_seconds(
        self, kind: str, params: Mapping[str, str], closely: bool = False
    ) -> float | None:
        """The mean of the most similar steps, or None if none of this kind was measured.

        With `closely`, only those of the same domain and recipe count.
        """
        for key in _likeness(kind, params)[: 2 if closely else None]:
            if self._steps[key]:
                return self._seconds[key] / self._steps[key]
        return None


def seconds_of(steps: Iterable[Mapping[str, float]]) -> list[float]:
    """From steps' metrics. A trial's cycle 0 fits nothing, and so says nothing of its others."""
    return [metrics["seconds"] for metrics in steps if metrics.get("cycle") != 0]


def _likeness(kind: str, params: Mapping[str, str]) -> list[tuple[str, ...]]:
    """From the most alike to the least. The recipe decides more of a cycle than the strategy."""
    recipe = params.get("fine_tuning", "").partition("(")[0]
    # Online systems differ tenfold, so one says nothing of another.
    work = " ".join((kind, params.get("system", ""), params.get("rollback", "")))
    closest = (work, params.get("domain", ""), recipe, params.get("strategy", ""))
    return [closest[:length] for length in range(len(closest), 0, -1)]


def duration(seconds: float) -> str:
    """
    >>> duration(42), duration(150), duration(7500)
    ('42 s', '2 min', '2 h 05 min')
    """
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"
