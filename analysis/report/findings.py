"""Everything that the report says about one domain, worked out once."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.curves.caveats import caveats
from analysis.curves.domain import Domain
from analysis.curves.hours import (
    AnnotationCosts,
    HourlyStanding,
    Scenario,
    hourly_standings,
    scenarios,
)
from analysis.curves.standings import Standing, standings
from analysis.curves.verdict import Verdict, verdict
from analysis.names import counted

_TARGET_SHARE = 0.75


@dataclass(frozen=True)
class Findings:
    domain: Domain
    standings: list[list[Standing]]
    verdict: Verdict
    hourly: list[HourlyStanding]
    scenarios: list[Scenario]
    target: float
    """The F1 that hours are counted to, or NaN."""
    caveats: list[str]

    @property
    def kinds(self) -> dict[str, np.ndarray]:
        """Each strategy's share of each kind of span, over all its trials."""
        totals: dict[str, np.ndarray] = {}
        for option in self.domain.options:
            totals[option.strategy] = totals.get(option.strategy, 0) + np.nansum(option.kinds, 0)
        return {name: counts / counts.sum() for name, counts in totals.items() if counts.sum()}


def findings(domain: Domain, costs: AnnotationCosts, target: float | None) -> Findings:
    """Without a `target`, hours are counted to three quarters of the best option's gain."""
    ranked = standings(domain.settings)
    best = verdict(domain, ranked)
    if target is None:
        gain, final = best.gain.observed, best.best.final.estimate.mean
        target = round(final - (1 - _TARGET_SHARE) * gain, 3) if gain > 0 else math.nan
    entered = [s for s in domain.settings if s not in best.short_settings]
    options = [option for setting in entered for option in setting.options]
    hourly = hourly_standings(options, costs, target)
    notes = caveats(domain)
    if best.short_settings:
        names = "; ".join(setting.name for setting in best.short_settings)
        notes.append(
            f"{names}: far fewer spans than the other settings, so it takes no part in the "
            "conclusion or the comparison at equal hours."
        )
    if any(setting.budget > best.best.spans for setting in entered):
        notes.append(
            f"The conclusion compares settings at {counted(best.best.spans, 'span')}, which all "
            "of them reached. Each table uses its own setting's budget."
        )
    changes = scenarios(options, costs, hourly[0].option) if len(options) > 1 else []
    return Findings(domain, ranked, best, hourly, changes, target, notes)
