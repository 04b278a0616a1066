"""The page's sections. Each saves its figures and tables, and returns what the template shows."""

from dataclasses import asdict, dataclass, field

import pandas as pd

from analysis.axes import AXES, PICKED_COLUMNS, STRATEGY
from analysis.curves.effects import effect_record
from analysis.curves.hours import hourly_record
from analysis.curves.standings import standing_record
from analysis.frontier import System, system_records
from analysis.penalty import PLANS, penalty_matrix
from analysis.report import tables
from analysis.report.drawing import MOST_DOMAINS_DRAWN, Pictures
from analysis.report.figures import overviews
from analysis.report.findings import RIVALS, Comparison, Findings
from analysis.report.folder import Folder, Picture
from analysis.report.tables import Table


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
    pictures: dict[str, Pictures]
    file_names: dict[str, str]

    def plans(self) -> list[Part]:
        parts: list[Part] = []
        records, leaders = [], []
        for found in self.found:
            name = found.domain.name
            shown = [tables.plans_table(found, each) for each in found.comparisons]
            shown.append(tables.leaders_table(found))
            parts.append(Part(name, self.pictures[name].plans, shown, found.caveats))
            for comparison in found.comparisons:
                records += [standing_record(name, standing) for standing in comparison.standings]
                leaders.append(_leader_record(name, comparison))
        self.folder.table("plans", records, _with_subjects(parts, slice(-1)))
        self.folder.table("leaders", leaders, _with_subjects(parts, slice(-1, None)))
        return parts

    def axes(self) -> Part | None:
        several = [found for found in self.found if len(found.effects) > 1]
        if not several:
            return None
        records = [
            effect_record(found.domain.name, found.main.budget, effect)
            for found in several
            for effect in found.effects
        ]
        shown = [tables.effects_table(found) for found in several]
        self.folder.table("axes", records, [("What mattered", table) for table in shown])
        drawn = {found.domain.name: found.effects for found in several[:MOST_DOMAINS_DRAWN]}
        return Part("", self.folder.figure("axes", overviews.axis_effects(drawn)), shown)

    def learning_curves(self) -> list[Part]:
        parts, records = [], []
        for found in self.found:
            name = found.domain.name
            shown = [tables.strategies_table(found, group) for group in found.by_strategy]
            parts.append(Part(name, self.pictures[name].by_spans, shown))
            records += [standing_record(name, s) for group in found.by_strategy for s in group]
        self.folder.table("strategies", records, _with_subjects(parts))
        return parts

    def penalty(self, table: pd.DataFrame) -> Part | None:
        """Of the strategies or, where no two plans differ in strategy alone, of whole plans."""
        if not any(found.domain.axes for found in self.found):
            return None
        rivals = any(len(group) > 1 for found in self.found for group in found.by_strategy)
        overall = penalty_matrix(table, compare=STRATEGY.name if rivals else PLANS)
        if not overall.tests:
            return Part("", None, [], overall.notes)
        scopes = {"Overall": overall}
        for axis in overall.held_equal:
            if len(split := overall.by(axis)) > 1:
                prefix = f"{AXES[axis].title} = " if axis in AXES else "Domain "
                scopes |= {prefix + value: matrix for value, matrix in split.items()}
        records: list[dict[str, object]] = [
            {"scope": scope, "winner": winner, "loser": loser, "penalty": value}
            for scope, penalty in scopes.items()
            for winner, row in zip(penalty.names, penalty.matrix, strict=True)
            for loser, value in zip(penalty.names, row, strict=True)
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
            parts.append(Part(name, self.pictures[name].by_hours, shown))
            records += [hourly_record(name, hourly, found.target) for hourly in found.hourly]
            changes += [
                {
                    "domain": name,
                    "cost": scenario.price,
                    "factor": scenario.factor,
                    "hours": scenario.hours,
                    **scenario.winner.plan._asdict(),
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
                **dict(zip(PICKED_COLUMNS, shares, strict=True)),
            }
            for found in counted
            for name, shares in found.kinds.items()
        ]
        shown = [tables.kinds_table(found) for found in counted]
        self.folder.table("kinds", records, [("Kinds of span picked", table) for table in shown])
        shares = {found.domain.name: found.kinds for found in counted[:MOST_DOMAINS_DRAWN]}
        return Part("", self.folder.figure("kinds", overviews.kinds_picked(shares)), shown)

    def errors(self) -> Part | None:
        known = [found for found in self.found if found.errors]
        if not known:
            return None
        records: list[dict[str, object]] = [
            {"domain": found.domain.name, **found.main.leader.curves.plan._asdict(), **asdict(kind)}
            for found in known
            for kind in found.errors
        ]
        shown = [tables.errors_table(found) for found in known]
        self.folder.table("errors", records, [("Errors by kind", table) for table in shown])
        drawn = {found.domain.name: found.errors for found in known[:MOST_DOMAINS_DRAWN]}
        return Part("", self.folder.figure("errors", overviews.error_costs(drawn)), shown)

    def online(self, domains: dict[str, list[System]], budget_ms: float | None) -> list[Part]:
        parts, records = [], []
        for number, (name, systems) in enumerate(domains.items()):
            picture = None
            if number < MOST_DOMAINS_DRAWN:
                figure = overviews.online_frontier(systems)
                picture = self.folder.figure(f"online-{self.file_names[name]}", figure)
            shown = [
                tables.systems_table(systems, budget_ms),
                *filter(None, [tables.budgets_table(systems)]),
            ]
            waits_only = any(pd.isna(system.latency_p95_ms) for system in systems)
            notes = ["Where there is no latency_p95_ms, a budget applies to the wait."] * waits_only
            parts.append(Part(name, picture, shown, notes))
            records += system_records(name, systems, budget_ms)
        self.folder.table("online", records, _with_subjects(parts))
        return parts


def _leader_record(domain: str, comparison: Comparison) -> dict[str, object]:
    gain = comparison.expected_gain
    return {
        **standing_record(domain, comparison.leader),
        "expected_gain": gain.held_out,
        "expected_gain_low": gain.low,
        "expected_gain_high": gain.high,
        "plans": len(comparison.standings),
        **{
            f"plans_{name.replace(' ', '_')}": len(comparison.having(*statuses))
            for name, statuses in RIVALS.items()
        },
    }


def _with_subjects(parts: list[Part], which: slice = slice(None)) -> list[tuple[str, Table]]:
    return [(part.name, table) for part in parts for table in part.tables[which]]
