"""Strategies against each other at equal spans."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.curves.domain import Setting, domains
from analysis.curves.option import Option
from analysis.names import BASELINE
from analysis.statistics.estimates import Estimate, Sample, sample_of
from analysis.statistics.selection import ranking
from analysis.statistics.testing import ALPHA, ROUNDING, holm
from analysis.tables.tidy import tidy

UNKNOWN = Estimate(math.nan, 0)


@dataclass(frozen=True)
class Standing:
    """One strategy's results in one setting. Comparisons are of final F1, paired by seed."""

    option: Option
    spans: float
    rank: int
    final: Sample
    gain: Sample
    area: Estimate
    gap_closed: Estimate
    over_baseline: Estimate
    behind: Estimate
    """The leader's lead over this strategy."""
    adjusted_p: float
    """Of `behind`, by Holm's correction. NaN for the leader, and with under two shared seeds."""
    seeds_needed: float
    """To tell a tied strategy from the leader."""

    @property
    def tied(self) -> bool:
        """Whether it leads, or cannot be told from the leader."""
        return not (self.adjusted_p < ALPHA and self.behind.mean > 0)


def compare_strategies(table: pd.DataFrame) -> pd.DataFrame:
    """One row for each (domain, k, m, strategy), best first within a setting."""
    return pd.DataFrame(
        record
        for domain in domains(tidy(table))
        for record in standing_records(domain.name, standings(domain.settings))
    )


def standings(settings: Sequence[Setting], budget: float | None = None) -> list[list[Standing]]:
    """Each setting's strategies, best first, at `budget` spans or else at the setting's own.

    The leader is picked by the data, so Holm's family is every pair in every setting given.
    """
    spans = [setting.budget if budget is None else budget for setting in settings]
    finals = [
        [option.f1_at(option.spans, spent) for option in setting.options]
        for setting, spent in zip(settings, spans, strict=True)
    ]
    raw = {
        (number, i, j): (samples[i] - samples[j]).estimate.p
        for number, samples in enumerate(finals)
        for i, j in itertools.combinations(range(len(samples)), 2)
    }
    adjusted = dict(zip(raw, holm(np.array(list(raw.values()))).tolist(), strict=True))
    strictest = ALPHA / max(sum(not math.isnan(p) for p in raw.values()), 1)

    result = []
    for number, (setting, samples, spent) in enumerate(zip(settings, finals, spans, strict=True)):
        order = ranking(samples)
        start = max(float(option.spans[:, 0].max()) for option in setting.options)
        baseline = {o.strategy: f for o, f in zip(setting.options, samples, strict=True)}.get(
            BASELINE
        )
        rows = []
        for rank, index in enumerate(order, 1):
            option, final = setting.options[index], samples[index]
            behind = UNKNOWN if rank == 1 else (samples[order[0]] - final).estimate
            p = adjusted.get((number, min(index, order[0]), max(index, order[0])), math.nan)
            gain = final - option.source
            over = UNKNOWN if baseline is None or baseline is final else (final - baseline).estimate
            rows.append(
                Standing(
                    option=option,
                    spans=spent,
                    rank=rank,
                    final=final,
                    gain=gain,
                    area=option.area(start, spent).estimate,
                    gap_closed=_gap_closed(option, gain),
                    over_baseline=over,
                    behind=behind,
                    adjusted_p=p,
                    seeds_needed=behind.seeds_needed(strictest) if p >= ALPHA else math.nan,
                )
            )
        result.append(rows)
    return result


def _gap_closed(option: Option, gain: Sample) -> Estimate:
    """Mean gain over mean gap, with the ratio's variance by the delta method."""
    gap = sample_of(option.seeds, option.ceiling) - option.source
    gaps = gap.values[np.isin(gap.seeds, gain.seeds)]
    if not len(gaps) or gaps.mean() < ROUNDING:
        return UNKNOWN
    kept = np.isin(gain.seeds, gap.seeds)
    share = gain.values[kept].mean() / gaps.mean()
    return replace(
        gain,
        seeds=gain.seeds[kept],
        values=share + (gain.values[kept] - share * gaps) / gaps.mean(),
        shifts=None if gain.shifts is None else gain.shifts[kept] / gaps.mean(),
    ).estimate


def estimate_columns(name: str, estimate: Estimate) -> dict[str, float]:
    return {name: estimate.mean, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def standing_records(domain: str, settings: list[list[Standing]]) -> list[dict[str, object]]:
    return [
        {
            "domain": domain,
            "k": standing.option.k,
            "m": standing.option.m,
            "strategy": standing.option.strategy,
            "rank": standing.rank,
            "seeds": len(standing.final),
            "spans": standing.spans,
            **estimate_columns("final_f1", standing.final.estimate),
            **estimate_columns("gain", standing.gain.estimate),
            **estimate_columns("area", standing.area),
            **estimate_columns("gap_closed", standing.gap_closed),
            **estimate_columns("over_baseline", standing.over_baseline),
            "chance_over_baseline": standing.over_baseline.chance_positive,
            "p": standing.behind.p,
            "adjusted_p": standing.adjusted_p,
            "tied": standing.tied,
            "seeds_needed": standing.seeds_needed,
        }
        for standing in itertools.chain.from_iterable(settings)
    ]
