"""Reading against labelling: strategies, k and m at equal annotator hours."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from analysis.curves.domain import domains
from analysis.curves.option import Option
from analysis.curves.standings import UNKNOWN, estimate_columns
from analysis.names import WHOLE_DOCUMENT
from analysis.statistics.estimates import Estimate
from analysis.statistics.selection import ranking
from analysis.statistics.testing import holm
from analysis.tables.tidy import tidy
from coref.errors import SettingsError

Amount = TypeVar("Amount", float, np.ndarray)


@dataclass(frozen=True)
class AnnotationCosts:
    """Rough prices of an annotator's time. Measure your own on a pilot.

    >>> round(AnnotationCosts().hours("ment-ent", spans=300, words_read=10_000), 2)
    3.03
    """

    span_seconds: float = 32.0
    """To label one queried span."""
    word_seconds: float = 0.13
    """To read one word, charged once, up to a document's furthest labelled span."""
    mention_seconds: float = 16.0
    """To mark one mention while reading in order, as `whole-doc` does. An assumption."""

    def __post_init__(self) -> None:
        for field, seconds in zip(fields(self), astuple(self), strict=True):
            free = seconds == 0 and field.name == "word_seconds"
            if not (0 < seconds < math.inf or free):
                name = field.name.replace("_", " ")
                raise SettingsError(f"{name} must be a positive number, not {seconds}")

    def hours(self, strategy: str, spans: Amount, words_read: Amount) -> Amount:
        label = self.mention_seconds if strategy == WHOLE_DOCUMENT else self.span_seconds
        return (label * spans + self.word_seconds * words_read) / 3600

    def curve(self, option: Option) -> np.ndarray:
        return self.hours(option.strategy, option.spans, option.words_read)


DEFAULT_COSTS = AnnotationCosts()


@dataclass(frozen=True)
class HourlyStanding:
    option: Option
    hours: float
    f1: Estimate
    spans: float
    """How many those hours buy."""
    reading_share: float
    over_whole_document: Estimate
    """Against the best `whole-doc` option."""
    adjusted_p: float
    """Of that lead, by Holm's correction over all the options."""
    hours_to_target: float
    """The median over seeds. Infinite if half of them never get there."""
    seeds_at_target: int


@dataclass(frozen=True)
class Scenario:
    """Who leads when one cost is halved or doubled."""

    cost: str
    factor: float
    hours: float
    winner: Option
    regret: float
    """The F1 lost by staying with the winner under the unchanged costs."""


def compare_at_equal_hours(
    table: pd.DataFrame, costs: AnnotationCosts = DEFAULT_COSTS, target_f1: float | None = None
) -> pd.DataFrame:
    """One row for each (domain, strategy, k, m), best first within a domain."""
    check_target(target_f1)
    target = math.nan if target_f1 is None else target_f1
    return pd.DataFrame(
        record
        for domain in domains(tidy(table))
        if domain.options
        for record in hourly_records(
            domain.name, hourly_standings(domain.options, costs, target), target
        )
    )


def check_target(target_f1: float | None) -> None:
    if target_f1 is not None and not 0 < target_f1 <= 1:
        raise SettingsError(f"the target F1 must be a fraction from 0 to 1, not {target_f1}")


def common_hours(options: Sequence[Option], costs: AnnotationCosts) -> float:
    """The most hours that every trial spent."""
    return min(float(costs.curve(option)[:, -1].min()) for option in options)


def hourly_standings(
    options: Sequence[Option], costs: AnnotationCosts, target: float
) -> list[HourlyStanding]:
    """The options at their common hours, best first. `target` is an F1, or NaN for none."""
    hours = common_hours(options, costs)
    samples = [option.f1_at(costs.curve(option), hours) for option in options]
    order = ranking(samples)
    whole = next((samples[i] for i in order if options[i].strategy == WHOLE_DOCUMENT), None)
    leads = [
        UNKNOWN if whole is None or option.strategy == WHOLE_DOCUMENT else (sample - whole).estimate
        for option, sample in zip(options, samples, strict=True)
    ]
    adjusted = holm(np.array([lead.p for lead in leads]))
    result = []
    for index in order:
        option, curve = options[index], costs.curve(options[index])
        reading = option.mean_at(option.words_read, curve, hours) * costs.word_seconds / 3600
        needed = option.cost_to_reach(curve, target)
        result.append(
            HourlyStanding(
                option=option,
                hours=hours,
                f1=samples[index].estimate,
                spans=option.mean_at(option.spans, curve, hours),
                reading_share=reading / hours if hours else math.nan,
                over_whole_document=leads[index],
                adjusted_p=float(adjusted[index]),
                hours_to_target=math.nan if math.isnan(target) else float(np.median(needed)),
                seeds_at_target=int(np.isfinite(needed).sum()),
            )
        )
    return result


def scenarios(options: Sequence[Option], costs: AnnotationCosts, winner: Option) -> list[Scenario]:
    """Halve and double each cost that the options pay."""
    paid = {
        "span_seconds": any(option.strategy != WHOLE_DOCUMENT for option in options),
        "word_seconds": costs.word_seconds > 0 and any(o.words_read.any() for o in options),
        "mention_seconds": any(option.strategy == WHOLE_DOCUMENT for option in options),
    }
    result = []
    for cost in (name for name in paid if paid[name]):
        for factor in (0.5, 2.0):
            changed = replace(costs, **{cost: factor * getattr(costs, cost)})
            hours = common_hours(options, changed)
            samples = [option.f1_at(changed.curve(option), hours) for option in options]
            best = ranking(samples)[0]
            regret = (samples[best] - samples[options.index(winner)]).estimate.mean
            result.append(Scenario(cost, factor, hours, options[best], regret))
    return result


def hourly_records(
    domain: str, standings: list[HourlyStanding], target: float
) -> list[dict[str, object]]:
    return [
        {
            "domain": domain,
            "strategy": standing.option.strategy,
            "k": standing.option.k,
            "m": standing.option.m,
            "rank": rank,
            "seeds": standing.f1.seeds,
            "hours": standing.hours,
            "spans": standing.spans,
            "reading_share": standing.reading_share,
            **estimate_columns("f1", standing.f1),
            **estimate_columns("over_whole_doc", standing.over_whole_document),
            "adjusted_p": standing.adjusted_p,
            "target_f1": target,
            "hours_to_target": standing.hours_to_target,
            "seeds_at_target": standing.seeds_at_target,
        }
        for rank, standing in enumerate(standings, 1)
    ]
