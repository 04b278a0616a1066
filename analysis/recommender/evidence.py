"""The files that may be pooled, as one table."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import pandas as pd

from analysis.axes import TRIAL
from analysis.errors import EvidenceError
from analysis.frontier import System, systems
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
    """Pools the files of some source models, and of one method: by default, the plainest.

    `sources` names the models by their hashes. They share an encoder.
    """

    def __init__(
        self,
        files: Sequence[EvidenceFile],
        sources: Mapping[str, str],
        method: Mapping[str, object] | None = None,
    ) -> None:
        self._files = files
        own = [f for f in files if f.model.hash in sources and method in (None, f.method)]
        if not own:
            raise EvidenceError(
                f"there is no evidence for the model {min(sources.values())}; run a sweep with it, "
                "and add that with `corefsweep evidence add`"
            )
        leader = max(own, key=lambda f: (-len(f.departures), len(f.trials["f1"]), f.sweep))
        self.model, self.method = leader.model, leader.method
        self.pooled = [file for file in own if file.method == self.method]
        self.domains: dict[str, KnownDomain] = {}
        tables = []
        for number, file in enumerate(self.pooled):
            names = {name: self._admit(name, file) for name in file.domains}
            table = file.trial_table().assign(model=sources[file.model.hash], file=number)
            tables.append(table.assign(domain=table["domain"].map(names)))
        table = pd.concat([each.astype({"muc_f1": float}) for each in tables], ignore_index=True)
        # A cell that several sweeps ran counts once, as its longest run.
        longest = (
            table.sort_values("budget", kind="stable")
            .groupby(list(TRIAL))["file"]
            .transform("last")
        )
        self.table = table[table["file"] == longest.sort_index()].drop(columns="file")
        self.curves = Curves(self.table)

    @cached_property
    def online(self) -> tuple[EvidenceFile, dict[str, list[System]]] | None:
        """The last file of rollback with this model, or else its encoder; and its systems."""
        fitting = [
            file
            for file in self._files
            if file.online.get("domain") and file.model.encoder == self.model.encoder
        ]
        fitting.sort(key=lambda file: (file.method == self.method, file.model == self.model))
        if not fitting:
            return None
        by_domain = tidy(fitting[-1].online_table(), ONLINE).groupby("domain", sort=False)
        return fitting[-1], {str(name): systems(rows) for name, rows in by_domain}

    def _admit(self, name: str, file: EvidenceFile) -> str:
        """A domain that is known with other data is kept apart, under a longer name."""
        domain = file.domains[name]
        for known, other in self.domains.items():
            if other.data == domain.data:
                self.domains[known] = other.model_copy(
                    update={"probes": domain.probes | other.probes}
                )
                return known
        name = f"{name}@{file.sweep}" if name in self.domains else name
        self.domains[name] = domain
        return name


def files_in(folder: Path) -> list[EvidenceFile]:
    return [_read(path, path.stat().st_mtime_ns) for path in evidence_paths(folder)]


def all_evidence() -> list[EvidenceFile]:
    """The shipped ones, and then the user's own."""
    return [*files_in(SHIPPED), *files_in(own_folder())]


@lru_cache(maxsize=256)
def _read(path: Path, modified: int) -> EvidenceFile:
    return read_evidence(path)
