"""Which cell runs next, and what becomes of each report. Knows nothing of Ray."""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from typing import Protocol

from ray_jobs.cells.protocol import Cell, CellState, Status, Step
from ray_jobs.cells.timeouts import GRACE_SECONDS
from ray_jobs.errors import CycleTimeout
from ray_jobs.execution.progress import Progress
from ray_jobs.tracebacks import headline

logger = logging.getLogger(__name__)

MAX_DEATHS = 3
"""Actors that may die under one cell, with no step in between, before the cell is blamed."""

_OUT_OF_REACH = ("its node has died", "is unavailable")
"""Ray's words for an actor that fell silent, which it may take a minute to notice."""


class StateStore(Protocol):
    """Where cells' states are kept. A launch's is the `Recorder`."""

    def history(self, identity: str) -> tuple[Step, ...]:
        """The steps that a cell had when the launch began."""

    def write(self, state: CellState) -> None:
        """Keep a cell's latest state."""

    def check(self) -> None:
        """Raise if what is written can never be kept, so that no more is computed."""
        ...


class Steering(Protocol):
    """A search, which decides what each cell tries and may end it early."""

    def prepare(self, cell: Cell) -> Cell:
        """Give the cell its values, once a launch. It must keep its identity and its needs."""
        ...

    def should_stop(self, identity: str, step: Step) -> bool:
        """Whether to end the cell after this step."""

    def ended(self, state: CellState) -> None:
        """Learn how a cell ended."""


class Schedule:
    """Hands out cells, and records what the actors report of them.

    Cells go out in the order given, but a retry, or a child whose parent has finished, goes first.
    A parent that is not among `cells` must have finished already.
    """

    def __init__(
        self,
        cells: Sequence[Cell],
        store: StateStore,
        progress: Progress,
        steering: Steering | None = None,
    ) -> None:
        self._steering = steering
        self._store = store
        self._progress = progress
        self._cells = {cell.description.identity: cell for cell in cells}
        self._ready: deque[str] = deque()
        self._children: defaultdict[str, list[str]] = defaultdict(list)
        self._states: dict[str, CellState] = {}
        self._started: set[str] = set()
        self._parent_steps: dict[str, tuple[Step, ...]] = {}
        self._deaths: Counter[str] = Counter()
        self._moves: set[tuple[str, str]] = set()
        for identity, cell in self._cells.items():
            parent = cell.description.parent
            (self._children[parent] if parent in self._cells else self._ready).append(identity)

    @property
    def is_settled(self) -> bool:
        """Whether every cell has finished or failed."""
        return not self._cells

    def take(self) -> tuple[Cell, tuple[Step, ...], tuple[Step, ...]] | None:
        """The next cell, its steps so far and its parent's steps, if any cell is ready."""
        if not self._ready:
            return None
        identity = self._ready.popleft()
        cell = self._cells[identity]
        if identity not in self._states:
            if self._steering:
                self._cells[identity] = cell = self._steering.prepare(cell)
            steps = self._store.history(identity)
            self._states[identity] = CellState(description=cell.description, steps=steps)
        if cell.description.parent and identity not in self._parent_steps:
            self._parent_steps[identity] = self._store.history(cell.description.parent)
        return cell, self._states[identity].steps, self._parent_steps.get(identity, ())

    def started(self, identity: str) -> None:
        """Record that the cell has got an actor."""
        self._started.add(identity)
        self._progress.started(identity)
        self._store.write(self._states[identity])

    def should_stop(self, identity: str, step: Step) -> bool:
        """Whether a search gives the cell up after this step."""
        return self._steering is not None and self._steering.should_stop(identity, step)

    def stepped(self, identity: str, step: Step, placement: dict[str, str]) -> None:
        """Record a step, and where it was computed."""
        del self._deaths[identity]
        self._notice_move(identity, step)
        self._progress.stepped(identity, step)
        self._update(identity, steps=(*self._states[identity].steps, step), placement=placement)

    def ended(self, identity: str, traceback: str = "") -> None:
        """Record the cell's end. With a traceback it has failed, and so have its children."""
        status: Status = "FAILED" if traceback else "FINISHED"
        self._update(identity, status=status, traceback=traceback)
        state = self._states.pop(identity)
        if self._steering:
            self._steering.ended(state)
        del self._cells[identity]
        self._started.discard(identity)
        self._parent_steps.pop(identity, None)
        if traceback:
            logger.warning("%s failed: %s", state.description.name, headline(traceback))
        self._progress.ended(identity, failed=bool(traceback))
        for child in reversed(self._children.pop(identity, [])):
            if traceback:
                self._states[child] = CellState(description=self._cells[child].description)
                self.ended(child, f"its parent, {state.description.name}, failed")
            else:
                self._parent_steps[child] = state.steps
                self._ready.appendleft(child)

    def lost(self, identity: str, cause: str) -> None:
        """The cell's actor died. Retry the cell, unless it timed out or keeps killing actors."""
        timeout = self._cells[identity].description.cycle_timeout
        is_late = timeout and self._progress.seconds_in_step(identity) >= timeout + GRACE_SECONDS
        if timeout and is_late and not any(words in cause for words in _OUT_OF_REACH):
            self.ended(identity, f"{CycleTimeout.__name__}: {CycleTimeout(timeout)}")
            return
        self._deaths[identity] += 1
        if self._deaths[identity] >= MAX_DEATHS:
            self.ended(identity, f"its actor died {MAX_DEATHS} times at the same step\n{cause}")
            return
        name = self._cells[identity].description.name
        why = f" ({headline(cause)})" if "Traceback" in cause else ""
        logger.warning("the actor of %s died%s; it will go on from its last step", name, why)
        self._progress.paused(identity)
        self._ready.appendleft(identity)

    def interrupt(self) -> None:
        """Mark whatever has started, and not ended, as killed."""
        for identity in self._started & self._states.keys():
            if self._states[identity].status == "RUNNING":
                self._update(identity, status="KILLED")

    def _notice_move(self, identity: str, step: Step) -> None:
        """Warn if work from one device goes on on another, where its model is made again."""
        state = self._states[identity]
        earlier = state.steps or self._parent_steps.get(identity)
        move = earlier[-1].device if earlier else "", step.device
        if all(move) and move[0] != move[1] and move not in self._moves:
            self._moves.add(move)
            logger.warning(
                "%s goes on from work done on %s, but runs on %s, which rounds differently",
                *(state.description.name, *move),
            )

    def _update(self, identity: str, **changes: object) -> None:
        self._states[identity] = self._states[identity].model_copy(update=changes)
        self._store.write(self._states[identity])
