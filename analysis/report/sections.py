"""The page's sections. Each saves its figures and tables, and returns what the template shows."""

from dataclasses import dataclass, field

import pandas as pd

from analysis.curves.hours import hourly_records
from analysis.curves.standings import standing_records
from analysis.frontier import System, system_records
from analysis.penalty import AXES, penalty_matrix
from analysis.report import tables
from analysis.report.drawing import MOST_DOMAINS_DRAWN, Curves
from analysis.report.figures import overviews
from analysis.report.findings import Findings
from analysis.report.folder import Folder, Picture
from analysis.report.tables import Table
from analysis.tables.layouts import KIND_COLUMNS


@dataclass(frozen=True)
class Part:
    """One domain's share of a section, or a section about all domains."""

    name: str
    picture: Picture | None
    tables: list[Table]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Sections:
    folder: Folder
    found: list[Findings]
    curves: dict[str, Curves]
    file_names: dict[str, str]

    def learning_curves(self) -> list[Part]:
        parts, records = [], []
        for found in self.found:
            name = found.domain.name
            settings = zip(found.domain.settings, found.standings, strict=True)
            shown = [tables.standings_table(setting.name, rows) for setting, rows in settings]
            parts.append(Part(name, self.curves[name].by_spans, shown, found.caveats))
            records += standing_records(name, found.standings)
        self.folder.table("strategies", records, _with_subjects(parts))
        return parts

    def penalty(self, table: pd.DataFrame) -> Part | None:
        if table.loc[table["cycle"] > 0, "strategy"].nunique() < 2:
            return None
        overall = penalty_matrix(table)
        if not overall.tests:
            return Part("", None, [], overall.notes)
        scopes = {"Overall": overall}
        for axis in AXES:
            if len(split := overall.by(axis)) > 1:
                prefix = "Domain " if axis == "domain" else f"{axis} = "
                scopes |= {prefix + value: matrix for value, matrix in split.items()}
        records: list[dict[str, object]] = [
            {"scope": scope, "winner": winner, "loser": loser, "penalty": value}
            for scope, penalty in scopes.items()
            for winner, row in zip(penalty.strategies, penalty.matrix, strict=True)
            for loser, value in zip(penalty.strategies, row, strict=True)
        ]
        shown = [tables.penalty_table(scope, penalty) for scope, penalty in scopes.items()]
        self.folder.table("penalty", records, [("Penalty matrix", table) for table in shown])
        picture = self.folder.figure("penalty", overviews.penalty_map(overall))
        return Part("", picture, shown, overall.notes)

    def hours(self) -> list[Part]:
        parts, records = [], []
        changes: list[dict[str, object]] = []
        for found in self.found:
            name = found.domain.name
            shown = [tables.hours_table(found)]
            if found.scenarios:
                shown.append(tables.scenarios_table(found))
            parts.append(Part(name, self.curves[name].by_hours, shown))
            records += hourly_records(name, found.hourly, found.target)
            changes += [
                {
                    "domain": name,
                    "cost": scenario.cost,
                    "factor": scenario.factor,
                    "hours": scenario.hours,
                    "strategy": scenario.winner.strategy,
                    "k": scenario.winner.k,
                    "m": scenario.winner.m,
                    "regret": scenario.regret,
                }
                for scenario in found.scenarios
            ]
        self.folder.table("hours", records, _with_subjects(parts, slice(1)))
        self.folder.table("other-costs", changes, _with_subjects(parts, slice(1, None)))
        return parts

    def kinds(self) -> Part | None:
        counted = [found for found in self.found if found.kinds]
        if not counted:
            return None
        records: list[dict[str, object]] = [
            {
                "domain": found.domain.name,
                "strategy": name,
                **dict(zip(KIND_COLUMNS, shares, strict=True)),
            }
            for found in counted
            for name, shares in found.kinds.items()
        ]
        shown = [tables.kinds_table(found) for found in counted]
        self.folder.table("kinds", records, [("Kinds of span picked", table) for table in shown])
        shares = {found.domain.name: found.kinds for found in counted[:MOST_DOMAINS_DRAWN]}
        return Part("", self.folder.figure("kinds", overviews.kinds_picked(shares)), shown)

    def online(self, domains: dict[str, list[System]], budget_ms: float | None) -> list[Part]:
        parts, records = [], []
        for number, (name, systems) in enumerate(domains.items()):
            picture = None
            if number < MOST_DOMAINS_DRAWN:
                figure = overviews.online_frontier(systems)
                picture = self.folder.figure(f"online-{self.file_names[name]}", figure)
            shown = [tables.systems_table(systems), *filter(None, [tables.budgets_table(systems)])]
            waits_only = any(pd.isna(system.latency_p95_ms) for system in systems)
            notes = ["Where there is no latency_p95_ms, a budget applies to the wait."] * waits_only
            parts.append(Part(name, picture, shown, notes))
            records += system_records(name, systems, budget_ms)
        self.folder.table("online", records, _with_subjects(parts))
        return parts


def _with_subjects(parts: list[Part], which: slice = slice(None)) -> list[tuple[str, Table]]:
    return [(part.name, table) for part in parts for table in part.tables[which]]
