"""Makes a finished trial's model again from its labels, since no trial keeps its weights."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from coref.active.records import CycleRecord
from coref.errors import ModelError
from coref.settings import TrialSettings
from ray_jobs.cells.active import Stage
from ray_jobs.cells.user_code import UserCode
from ray_jobs.cells.workspace import Workspace
from ray_jobs.cluster import connection
from ray_jobs.cluster.resources import Allocation, Resources, allocate
from ray_jobs.execution.capacity import run_task
from ray_jobs.tracebacks import format_traceback, headline

if TYPE_CHECKING:
    from coref.active.rebuilding import Rebuilt


@dataclass(frozen=True)
class FinalModel:
    """All that it takes to rebuild a trial's last model.

    A failure raises `ModelError`, whose message has none of a private corpus's words.
    """

    stage: Stage
    settings: TrialSettings
    records: tuple[CycleRecord, ...]
    code: tuple[UserCode, ...]
    scored_on: str
    """The trial's device, in words."""

    def rebuild_here(self, allocation: Allocation) -> Rebuilt:
        """Rebuild in this process, with no Ray. Torch's number of threads is left as it was."""
        import torch

        threads = torch.get_num_threads()
        try:
            return _unless_failed(self._attempt(self._inputs(), allocation))
        finally:
            torch.set_num_threads(threads)

    def rebuild_on_cluster(self, resources: Resources) -> Rebuilt:
        """Rebuild in a Ray task that has the resources of one actor."""
        with connection.connected():
            allocation = allocate(resources, connection.possible_nodes())
            outcome = run_task(allocation, FinalModel._attempt, self, self._inputs(), allocation)
        return _unless_failed(outcome)

    def _inputs(self) -> dict[str, Any]:
        return {need.key: need.value for need in self.stage.needs}

    def _attempt(self, inputs: dict[str, Any], allocation: Allocation) -> Rebuilt | ModelError:
        workspace = Workspace(inputs.__getitem__, allocation)
        try:
            return self._rebuild(workspace)
        except (Exception, SystemExit) as error:  # A user's recipe may raise anything.
            return ModelError(headline(format_traceback(error, workspace.private_texts)))

    def _rebuild(self, workspace: Workspace) -> Rebuilt:
        from coref.active.rebuilding import rebuilt_model
        from coref.encoding.placement import had_quick_features, nearest_device

        for code in self.code:
            code.install()
        split, chosen = self.stage.fetch_split(workspace), self.records[-1].source
        shared = self.stage.choices[chosen] if chosen else self.stage.source
        deque(shared.prepare(workspace), maxlen=0)
        source = shared.fetch(workspace).with_features(had_quick_features(self.scored_on))
        given = source, split, self.settings, self.records, self.stage.corpus
        # This node may have its own copy of an encoder that is a folder.
        encoder = workspace.fetch(shared.model).settings.encoder
        device = nearest_device(self.scored_on, has_gpu=workspace.device != "cpu")
        return rebuilt_model(*given, device, encoder.name)


def _unless_failed(outcome: Rebuilt | ModelError) -> Rebuilt:
    if isinstance(outcome, ModelError):
        raise outcome
    return outcome
