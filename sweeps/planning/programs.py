"""Checks a spec's annotators and baselines, and makes them ready to send to actors."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from coref.active.annotators.guidance import guidance
from coref.active.annotators.names import Program
from coref.active.annotators.programs import Predictions, load_function, of_file, read_predictions
from coref.corpora import Split
from coref.document import Document
from coref.errors import SettingsError
from coref.settings import GOLD
from ray_jobs.cells.inputs import Shared
from ray_jobs.cells.programs import BASELINE, BaselineCell, SentProgram
from ray_jobs.cells.protocol import Cell
from ray_jobs.cells.user_code import UserCode, find_code
from sweeps.planning.targets import Target, shared_split, short_hash
from sweeps.specs.active import ActiveSpec

logger = logging.getLogger(__name__)


class Programs:
    """A spec's files, functions and endpoints. The user's modules are looked for in `folders`."""

    def __init__(self, spec: ActiveSpec, folders: Sequence[Path]) -> None:
        self._spec = spec
        self._files: dict[str, list[Document]] = {}
        self._ready: dict[str, SentProgram] = {}
        self._known: dict[str, Shared[Predictions]] = {}
        self.code: list[UserCode] = []
        for text in (*spec.annotator, *spec.baselines):
            if text != GOLD:
                self._prepare(Program.read(text), folders)

    def annotator(self, text: str, target: Target, split: Split) -> SentProgram | None:
        """The annotator of a split's pool, or None for `gold`."""
        return None if text == GOLD else self._sent(text, target, split, "pool")

    def baselines(self, target: Target, splits: Iterable[Split]) -> dict[str, Cell]:
        """A cell for each baseline and split, by its identity."""
        cells: dict[str, Cell] = {}
        for split in splits:
            for text in self._spec.baselines:
                system = self._sent(text, target, split, "evaluation")
                name = f"{BASELINE} {system.program.name} split={split.fingerprint[:6]}"
                params = {BASELINE: system.program.name, "split_hash": split.fingerprint}
                description = target.describe(BASELINE, name, params, system.conditions)
                cell = BaselineCell(description, system, shared_split(split), target.private)
                cells[description.identity] = cell
        return cells

    def _prepare(self, program: Program, folders: Sequence[Path]) -> None:
        if same := self._ready.get(program.name):
            if same.program[:2] != program[:2]:
                raise SettingsError(f"two annotators or baselines are named {program.name}")
            return
        code, version = None, short_hash(program.place)
        if program.kind == "file":
            documents = self._files[program.name] = read_predictions(program)
            version = short_hash(sorted((d.words, d.clusters) for d in documents))
        elif program.kind == "function":
            if code := find_code(program.place.partition(":")[0], folders):
                code.install()
                self.code.append(code)
                version = code.short_hash
            load_function(program)
        else:
            logger.warning("the text of the domains will be sent to %s", program.place)
            version = short_hash(program.place, program.name, program.endpoint.reply_tokens)
        self._ready[program.name] = SentProgram(program, version, "", code)

    def _sent(self, text: str, target: Target, split: Split, part: str) -> SentProgram:
        program = Program.read(text)
        sent = self._ready[program.name]
        key = f"{part}-{split.fingerprint}-{sent.version}"
        if program.kind == "file" and key not in self._known:
            found = of_file(program, self._files[program.name], getattr(split, part))
            self._known[key] = Shared(key, found)
        rules = guidance(target.entities or "all", split.singletons).as_text()
        return replace(sent, program=program, guidelines=rules, known=self._known.get(key))
