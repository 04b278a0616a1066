"""Pools the files of evidence whose trials may be compared, and gives their learning curves."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from analysis.axes import TRIAL
from analysis.curves.domain import domains
from analysis.curves.plan import PlanCurves
from analysis.curves.prices import DEFAULT_COSTS
from analysis.errors import EvidenceError
from analysis.recommender.files import EvidenceFile, KnownDomain, SourceModel
from analysis.recommender.messages import AdviceRequest
from analysis.tables.tidy import tidy
from coref.models.cards import CARDS, GUIDELINES, Guidelines, member_name
from coref.models.sources import fitting_sources

FAMILY_MEMBERS = tuple(
    member_name(family, name) for family in ("general", "gum") for name in GUIDELINES
)
"""The English source models that come in one for each set of guidelines. They pool together."""


def guidelines_of(entities: str | None, singletons: bool | None) -> Guidelines:
    """The guidelines of the source model that fits what a team says it marks.

    >>> guidelines_of(None, None).name, guidelines_of("some", False).name
    ('all-entities', 'people-places')
    """
    return CARDS[fitting_sources(entities, singletons)[0]].guidelines


class Evidence:
    """The trials of files that share a method, and a source model or a family of them.

    `own_model` is what to call a source that is not a shipped one.
    """

    def __init__(self, files: Sequence[EvidenceFile], own_model: str | None = None) -> None:
        self.files, self.model = files, files[0].model
        self.domains: dict[str, KnownDomain] = {}
        self.sources: dict[tuple[str, str | None], SourceModel] = {}
        """By domain and by the source's name, the weights that the trials started from."""
        self._curves: dict[str, tuple[PlanCurves, ...]] = {}
        tables = []
        for number, file in enumerate(files):
            names = {name: self._admit(name, file) for name in file.domains}
            table = file.trial_table(own_model).astype({"muc_f1": float})
            tables.append(table.assign(domain=table["domain"].map(names), file=number))
        table = pd.concat(tables, ignore_index=True)
        # A cell that several sweeps ran counts once, as its longest run.
        runs = table.sort_values("budget", kind="stable").groupby(list(TRIAL))["file"]
        self.table = table[table["file"] == runs.transform("last").sort_index()].drop(
            columns="file"
        )

    def plans(self, domain: str, request: AdviceRequest) -> list[PlanCurves]:
        """A domain's curves at a request's prices, and without singletons if it marks none."""
        if domain not in self._curves:
            [found] = domains(tidy(self.table[self.table["domain"] == domain]), DEFAULT_COSTS)
            self._curves[domain] = found.plans
        if not self._curves[domain]:
            raise EvidenceError(f"no trial on {domain} got past its source model")
        score = "f1_without_singletons" if request.singletons is False else "f1"
        return [c.priced(request.costs).with_columns(f1=c[score]) for c in self._curves[domain]]

    def fitting_plans(self, domain: str, request: AdviceRequest) -> list[PlanCurves]:
        """The curves of `plans`, but only from the source model for the domain's own guidelines."""
        known, plans = self.domains[domain], self.plans(domain, request)
        if self.model.name not in FAMILY_MEMBERS:
            return plans
        wanted = guidelines_of(known.entities, known.singletons)
        return [curves for curves in plans if CARDS[curves.plan.model].guidelines == wanted]

    def growth(self, strategy: str, k: int) -> float:
        """The share of the labels so far that a cycle of these trials asked for."""
        own = (self.table["strategy"] == strategy) & (self.table["k"] == k)
        return float(self.table["growth"][own].max()) if own.any() else 0.0

    def _admit(self, name: str, file: EvidenceFile) -> str:
        """The name of a file's domain here. Other data, or other weights, are kept apart."""
        domain, source = file.domains[name], file.model
        for known, other in self.domains.items():
            key = known, source.name
            if other.data == domain.data and self.sources.setdefault(key, source) == source:
                probes = domain.probes | {
                    seed: probe.merged_with(domain.probes.get(seed, probe))
                    for seed, probe in other.probes.items()
                }
                self.domains[known] = other.model_copy(update={"probes": probes})
                return known
        name = f"{name}@{file.sweep}" if name in self.domains else name
        self.domains[name], self.sources[name, source.name] = domain, source
        return name


def pools(files: Sequence[EvidenceFile]) -> list[list[EvidenceFile]]:
    """The files in groups that `Evidence` may pool: the latest method first, then the plainest."""
    groups = defaultdict(list)
    for file in files:
        source = FAMILY_MEMBERS if file.model.name in FAMILY_MEMBERS else file.model.name
        groups[source or file.model.hash, str(sorted(file.method.items()))].append(file)
    return sorted(groups.values(), key=lambda own: (-own[0].version, len(own[0].departures)))
