"""The studies that may be pooled for one source model, as one table."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import pandas as pd

from analysis.errors import EvidenceError, QuestionError
from analysis.frontier import System, systems
from analysis.names import listed
from analysis.recommender.outcomes import Curves
from analysis.recommender.study import (
    SHIPPED,
    KnownDomain,
    Study,
    own_folder,
    read_study,
    study_files,
)
from analysis.tables.layouts import ONLINE
from analysis.tables.tidy import tidy

_CELL = ["domain", "strategy", "k", "m", "seed"]


class Evidence:
    """Pools the studies that have this model, and one method: the default, or else the most run."""

    def __init__(self, studies: Sequence[Study], model_hash: str) -> None:
        self._studies = studies
        own = [study for study in studies if study.model.hash == model_hash]
        if not own:
            raise EvidenceError(
                f"there is no evidence for the model {model_hash}; run a sweep with it, and add "
                "that with `corefsweep evidence add`"
            )
        leader = max(own, key=lambda s: (len(s.method) == 1, len(s.trials["f1"]), s.sweep))
        self.model, self.method = leader.model, leader.method
        self.pooled = [study for study in own if study.method == self.method]
        self.domains: dict[str, KnownDomain] = {}
        tables = []
        for number, study in enumerate(self.pooled):
            names = {name: self._admit(name, study) for name in study.domains}
            table = study.trial_table()
            tables.append(table.assign(domain=table["domain"].map(names), study=number))
        table = pd.concat(tables, ignore_index=True)
        # A cell that several sweeps ran counts once, as its longest run.
        longest = (
            table.sort_values("budget", kind="stable").groupby(_CELL)["study"].transform("last")
        )
        self.table = table[table["study"] == longest.sort_index()].drop(columns="study")
        self.curves = Curves(self.table, list(self.domains))

    @cached_property
    def online(self) -> tuple[Study, dict[str, list[System]]] | None:
        """The last study of rollback with this model, or else its encoder; and its systems."""
        fitting = [
            study
            for study in self._studies
            if study.online.get("domain")
            and (study.model.encoder, study.method) == (self.model.encoder, self.method)
        ]
        fitting.sort(key=lambda study: study.model == self.model)
        if not fitting:
            return None
        by_domain = tidy(fitting[-1].online_table(), ONLINE).groupby("domain", sort=False)
        return fitting[-1], {str(name): systems(rows) for name, rows in by_domain}

    @property
    def left_out(self) -> list[str]:
        """The user's own sweeps whose trials are of another model or method."""
        own = [_read(path, path.stat().st_mtime_ns) for path in study_files(own_folder())]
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

    def _admit(self, name: str, study: Study) -> str:
        """A domain that is known with other data is kept apart, under a longer name."""
        domain = study.domains[name]
        for known, other in self.domains.items():
            if other.data == domain.data:
                return known
        name = f"{name}@{study.sweep}" if name in self.domains else name
        self.domains[name] = domain
        return name


def all_studies() -> list[Study]:
    """The shipped ones, and then the user's own."""
    paths = [*study_files(SHIPPED), *study_files(own_folder())]
    return [_read(path, path.stat().st_mtime_ns) for path in paths]


@lru_cache(maxsize=256)
def _read(path: Path, modified: int) -> Study:
    return read_study(path)
