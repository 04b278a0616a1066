"""The best (strategy, k, m) of a domain at equal spans, and how much of its lead to believe."""

import statistics
from dataclasses import dataclass

from analysis.curves.domain import FAR_SHORT, Domain, Setting
from analysis.curves.standings import Standing, standings
from analysis.statistics.selection import Winner, pick_winner


@dataclass(frozen=True)
class Verdict:
    best: Standing
    rivals: list[Standing]
    """The other strategies in its setting."""
    gain: Winner
    """Over the source model, allowing for the selection."""
    options: int
    close_settings: list[Standing]
    """The same strategy under another k or m, where that is within noise of the best."""
    short_settings: list[Setting]
    """Left out, for labelling far fewer spans than the rest."""


def verdict(domain: Domain, at_own_budgets: list[list[Standing]]) -> Verdict:
    """`at_own_budgets` is `standings(domain.settings)`, which serves when the budgets agree."""
    usual = statistics.median_low(setting.budget for setting in domain.settings)
    entered = [setting for setting in domain.settings if setting.budget >= FAR_SHORT * usual]
    budget = min(setting.budget for setting in entered)
    agree = all(setting.budget == budget for setting in domain.settings)
    settings = at_own_budgets if agree else standings(entered, budget)

    everyone = [standing for setting in settings for standing in setting]
    gain = pick_winner([s.final for s in everyone], [s.gain for s in everyone])
    best = everyone[gain.index]
    contenders = [everyone[index] for index in gain.contenders]
    own_setting = next(setting for setting in settings if any(s is best for s in setting))
    return Verdict(
        best=best,
        rivals=[standing for standing in own_setting if standing is not best],
        gain=gain,
        options=len(everyone),
        close_settings=[s for s in contenders if s.option.strategy == best.option.strategy],
        short_settings=[setting for setting in domain.settings if setting not in entered],
    )
