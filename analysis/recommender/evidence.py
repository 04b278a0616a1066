"""The files that may be pooled for one source model, as one table."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import pandas as pd

from analysis.axes import TRIAL
from analysis.errors import EvidenceError, QuestionError
from analysis.frontier import System, systems
from analysis.names import listed
from analysis.recommender.files import (
    SHIPPED,
    EvidenceFile,
    KnownDomain,
    evidence_paths,
    own_folder,
    read_evidence,
)
from analysis.recommender.outcomes import Curves
from analysis.tables.layouts import ONLINE
from analysis.tables.tidy import tidy


class Evidence:
    """Pools the files that have this model, and one method: the default, or else the most run."""

    def __init__(self, files: Sequence[EvidenceFile], model_hash: str) -> None:
        self._files = files
        own = [file for file in files if file.model.hash == model_hash]
        if not own:
            raise EvidenceError(
                f"there is no evidence for the model {model_hash}; run a sweep with it, and add "
                "that with `corefsweep evidence add`"
            )
        leader = max(own, key=lambda s: (len(s.method) == 1, len(s.trials["f1"]), s.sweep))
        self.model, self.method = leader.model, leader.method
        self.pooled = [file for file in own if file.method == self.method]
        self.domains: dict[str, KnownDomain] = {}
        tables = []
        for number, file in enumerate(self.pooled):
            names = {name: self._admit(name, file) for name in file.domains}
            table = file.trial_table()
            tables.append(table.assign(domain=table["domain"].map(names), file=number))
        table = pd.concat(tables, ignore_index=True)
        # A cell that several sweeps ran counts once, as its longest run.
        longest = (
            table.sort_values("budget", kind="stable")
            .groupby(list(TRIAL))["file"]
            .transform("last")
        )
        self.table = table[table["file"] == longest.sort_index()].drop(columns="file")
        self.curves = Curves(self.table, list(self.domains))

    @cached_property
    def online(self) -> tuple[EvidenceFile, dict[str, list[System]]] | None:
        """The last file of rollback with this model, or else its encoder; and its systems."""
        fitting = [
            file
            for file in self._files
            if file.online.get("domain")
            and (file.model.encoder, file.method) == (self.model.encoder, self.method)
        ]
        fitting.sort(key=lambda file: file.model == self.model)
        if not fitting:
            return None
        by_domain = tidy(fitting[-1].online_table(), ONLINE).groupby("domain", sort=False)
        return fitting[-1], {str(name): systems(rows) for name, rows in by_domain}

    @property
    def left_out(self) -> list[str]:
        """The user's own sweeps whose trials are of another model or method."""
        own = [_read(path, path.stat().st_mtime_ns) for path in evidence_paths(own_folder())]
        return [s.sweep for s in own if (s.model, s.method) != (self.model, self.method)]

    def find(self, name: str) -> str:
        spelled = {known.lower().replace("_", "-"): known for known in self.domains}
        found = (
            name if name in self.domains else spelled.get(name.strip().lower().replace("_", "-"))
        )
        if found is None:
            raise QuestionError(
                "domain", f"it has not been swept; these have: {listed(self.domains, 30)}"
            )
        return found

    def _admit(self, name: str, file: EvidenceFile) -> str:
        """A domain that is known with other data is kept apart, under a longer name."""
        domain = file.domains[name]
        for known, other in self.domains.items():
            if other.data == domain.data:
                return known
        name = f"{name}@{file.sweep}" if name in self.domains else name
        self.domains[name] = domain
        return name


def all_evidence() -> list[EvidenceFile]:
    """The shipped ones, and then the user's own."""
    paths = [*evidence_paths(SHIPPED), *evidence_paths(own_folder())]
    return [_read(path, path.stat().st_mtime_ns) for path in paths]


@lru_cache(maxsize=256)
def _read(path: Path, modified: int) -> EvidenceFile:
    return read_evidence(path)
