"""The page's sections. Each saves its figures and tables, and returns what the template shows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from analysis.axes import AXES, PICKED_COLUMNS, STRATEGY
from analysis.curves.budget import Budget
from analysis.curves.effects import effect_records
from analysis.curves.standings import UNDECIDED, Comparison, Status, standing_record
from analysis.frontier import System, system_records
from analysis.penalty import PLANS, penalty_matrix
from analysis.report import tables
from analysis.report.drawing import MOST_DOMAINS_DRAWN, Pictures
from analysis.report.figures import overviews
from analysis.report.findings import Findings
from analysis.report.folder import Folder, Picture
from analysis.report.tables import Table
from analysis.statistics import interval_columns

Record = dict[str, Any]

_RIVALS = {
    "plans_behind": (Status.BEHIND,),
    "plans_probably_behind": (Status.PROBABLY_BEHIND,),
    "plans_about_equal": (Status.EQUAL,),
    "plans_undecided": UNDECIDED,
    "plans_ended_early": (Status.EARLY,),
    "plans_lacking_seeds": (Status.LACKS_SEEDS,),
}


class Part(NamedTuple):
    """One domain's share of a section, or with no name, a section about all domains."""

    name: str
    picture: Picture | None
    tables: list[Table]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Sections:
    """Builds the page's sections. `found`, `pictures` and `file_names` go by domain title."""

    folder: Folder
    found: dict[str, Findings]
    pictures: dict[str, Pictures]
    file_names: dict[str, str]

    def winners(self) -> Table | None:
        if not self.found:
            return None
        shown = tables.winners_table(self.found)
        records = [_winner_record(found.domain.name, found.main) for found in self.found.values()]
        self.folder.table("leaders", records, [("", shown)])
        return shown

    def plans(self) -> list[Part]:
        shown = self._saved("plans", lambda f: _standings(f, [f.main]), tables.plans_tables)
        return [Part(n, self.pictures[n].plans, shown[n], self.found[n].caveats) for n in shown]

    def learning_curves(self) -> list[Part]:
        shown = self._saved(
            "strategies", lambda f: _standings(f, f.by_strategy), tables.strategies_tables
        )
        return [Part(name, self.pictures[name].by_spans, shown[name]) for name in shown]

    def hours(self) -> list[Part]:
        shown = self._saved("hours", lambda found: found.hourly_records, tables.hours_tables)
        prices = self._saved("other-costs", _scenario_records, tables.scenarios_tables)
        others = self._saved("baselines", lambda f: f.baseline_records, tables.baselines_tables)
        return [
            Part(n, self.pictures[n].by_hours, shown[n] + others.get(n, []) + prices.get(n, []))
            for n in shown
        ]

    def axes(self) -> Part | None:
        def records(found: Findings) -> list[Record]:
            return effect_records(found.domain, found.main) if len(found.effects) > 1 else []

        shown = self._saved("axes", records, tables.effects_tables)
        return self._overview("axes", shown, overviews.axis_effects)

    def kinds(self) -> Part | None:
        def records(found: Findings) -> list[Record]:
            return [
                {"domain": found.domain.name, "strategy": name}
                | dict(zip(PICKED_COLUMNS, shares, strict=True))
                | {"annotator_error": found.domain.annotator_error}
                for name, shares in found.kinds.items()
            ]

        shown = self._saved("kinds", records, tables.kinds_tables)
        return self._overview("kinds", shown, overviews.kinds_picked)

    def errors(self) -> Part | None:
        def records(found: Findings) -> list[Record]:
            winner = {"domain": found.domain.name, **found.main.leader.curves.plan._asdict()}
            return [winner | kind._asdict() for kind in found.errors]

        shown = self._saved("errors", records, tables.errors_tables)
        return self._overview("errors", shown, overviews.error_costs)

    def penalty(self, table: pd.DataFrame, given: Budget | None) -> Part | None:
        """The matrix of strategies or, where no two plans differ in strategy alone, of plans."""
        if not any(found.domain.axes for found in self.found.values()):
            return None
        groups = (group for found in self.found.values() for group in found.by_strategy)
        compare = STRATEGY.name if any(group.standings[1:] for group in groups) else PLANS
        budget: dict[str, Any] = {given.unit: given.amount} if given else {}
        overall = penalty_matrix(table, compare=compare, **budget)
        if not overall.tests:
            return Part("", None, [], overall.notes)
        scopes = {"Overall": overall}
        for axis in overall.held_equal:
            if len(split := overall.by(axis)) > 1:
                prefix = f"{AXES[axis].title} = " if axis in AXES else "Domain "
                scopes |= {prefix + value: matrix for value, matrix in split.items()}
        records = [
            {"scope": scope, "winner": winner, "loser": loser, "penalty": value}
            for scope, penalty in scopes.items()
            for winner, row in zip(penalty.names, penalty.matrix, strict=True)
            for loser, value in zip(penalty.names, row, strict=True)
        ]
        shown = [tables.penalty_table(scope, penalty) for scope, penalty in scopes.items()]
        self.folder.table("penalty", records, [("Penalty matrix", table) for table in shown])
        picture = self.folder.figure("penalty", overviews.penalty_map(overall))
        return Part("", picture, shown, overall.notes)

    def online(self, domains: dict[str, list[System]], budget_ms: float | None) -> list[Part]:
        parts, records = [], []
        for number, (name, systems) in enumerate(domains.items()):
            picture = None
            if number < MOST_DOMAINS_DRAWN:
                figure = overviews.online_frontier(systems)
                picture = self.folder.figure(f"online-{self.file_names[name]}", figure)
            waits_only = any(pd.isna(system.latency_p95_ms) for system in systems)
            notes = ["Where there is no latency_p95_ms, a budget applies to the wait."] * waits_only
            parts.append(Part(name, picture, tables.online_tables(systems, budget_ms), notes))
            records += system_records(name, systems, budget_ms)
        self.folder.table("online", records, [(p.name, t) for p in parts for t in p.tables])
        return parts

    def _saved(
        self,
        name: str,
        records_of: Callable[[Findings], list[Record]],
        tables_of: Callable[[Findings], list[Table]],
    ) -> dict[str, list[Table]]:
        """Save one file's CSV and LaTeX, and return the tables of each domain that has records."""
        records = {title: own for title, found in self.found.items() if (own := records_of(found))}
        shown = {title: tables_of(self.found[title]) for title in records}
        rows = [record for own in records.values() for record in own]
        self.folder.table(name, rows, [(title, t) for title, own in shown.items() for t in own])
        return shown

    def _overview(
        self, name: str, shown: Mapping[str, list[Table]], draw: Callable[[list[Findings]], Any]
    ) -> Part | None:
        """A section with one figure for all the domains in `shown`."""
        if not shown:
            return None
        figure = draw([self.found[title] for title in shown][:MOST_DOMAINS_DRAWN])
        titled = [t._replace(caption=f"{n}: {t.caption}") for n, own in shown.items() for t in own]
        return Part("", self.folder.figure(name, figure), titled)


def _standings(found: Findings, comparisons: Iterable[Comparison]) -> list[Record]:
    return [standing_record(found.domain.name, s) for each in comparisons for s in each.standings]


def _winner_record(domain: str, main: Comparison) -> Record:
    return {
        **standing_record(domain, main.leader),
        **interval_columns("expected_gain", main.expected_gain),
        "plans": len(main.standings),
        **{name: len(main.having(*statuses)) for name, statuses in _RIVALS.items()},
        "best_source_f1": main.best_source.source.mean,
        "gain_over_best_source": main.gain.mean,
        "muc_gain_over_best_source": main.rise("muc_f1"),
        "gain_without_singletons_over_best_source": main.rise("f1_without_singletons"),
    }


def _scenario_records(found: Findings) -> list[Record]:
    return [
        {"domain": found.domain.name, "cost": price, "factor": factor, "hours": hours}
        | winner.plan._asdict()
        | {"regret": regret}
        for price, factor, hours, winner, regret in found.scenarios
    ]
