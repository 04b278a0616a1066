"""The model that a finished trial ended with. No trial keeps its own, so it is made again."""

from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

from coref.active.records import CycleRecord
from coref.settings import TrialSettings
from ray_jobs.cells.active import Stage
from ray_jobs.cells.shared import Shared
from ray_jobs.cells.user_code import UserCode
from ray_jobs.cells.workspace import Workspace

if TYPE_CHECKING:
    from coref.active.rebuilding import Rebuilt


@dataclass(frozen=True)
class FinalModel:
    """Implements `execution.tasks.Task`."""

    stage: Stage
    settings: TrialSettings
    records: tuple[CycleRecord, ...]
    code: tuple[UserCode, ...] = ()
    scored_on: str = ""
    """The trial's device, in words."""

    @property
    def needs(self) -> tuple[Shared[object], ...]:
        return self.stage.needs

    def run(self, workspace: Workspace) -> "Rebuilt":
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
