"""Which plan, and how much of the budget to spend on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.axes import Plan, document_limit
from analysis.errors import QuestionError
from analysis.names import STRATEGY_SUMMARIES, listed
from analysis.recommender.forecasts import Forecast
from analysis.recommender.messages import Question

_SHORTEST = 1.25
"""First cycles within this ratio of the shortest count as the shortest."""


class Decision(NamedTuple):
    plan: int
    """A position in `Forecast.plans`."""
    amount: float


def allowed_plans(plans: Sequence[Plan], question: Question) -> np.ndarray:
    """[plans]. If none has so low an m, `max_m` rules out none, and is put in place of theirs."""
    strategies = dict.fromkeys(plan.strategy for plan in plans)
    wanted = np.array([plan.strategy not in question.without for plan in plans])
    if set(question.without) - {*strategies, *STRATEGY_SUMMARIES} or not wanted.any():
        raise QuestionError("without", f"name some of {listed(strategies, 20)}, but not all")
    within = wanted & [document_limit(plan.m) <= (question.max_m or np.inf) for plan in plans]
    return within if within.any() else wanted


@dataclass(frozen=True)
class Decider:
    """Takes the plan and the amount with the most F1, less the worth of what they spend.

    A larger budget only adds to the choices, and at one price, so it never promises less.
    """

    forecast: Forecast
    price: float
    """The F1 that a unit of the budget must buy."""
    mentions: float = math.inf
    """All that the text has to be labelled."""
    spent: float = 0.0
    """On a probe."""

    @cached_property
    def text_limits(self) -> np.ndarray:
        """[plans]: where the text runs out."""
        budgets, spans = self.forecast.budgets, self.forecast.curves["spans"]
        return np.array([np.interp(self.mentions, own, budgets, right=math.inf) for own in spans])

    def decide(self, budget: float, plans: Sequence[int] | None = None) -> Decision:
        """Where no label pays, the plan is the one that would have done best with the budget."""
        among = range(len(self.forecast.plans)) if plans is None else plans
        options = [(plan, self._amounts(plan, budget)) for plan in among]

        def merit(option: tuple[int, np.ndarray]) -> tuple[float, float]:
            worth = self._worth(*option)
            return round(worth.max(), 9), worth[-1] if len(worth) > 1 else -math.inf

        plan, amounts = max(options, key=merit)
        return Decision(plan, float(amounts[self._worth(plan, amounts).argmax()]))

    def limit(self, plan: int) -> float:
        """Where its trials end, to two figures, or else the text."""
        return float(min(float(f"{self.forecast.end[plan]:.2g}"), self.text_limits[plan]))

    def _worth(self, plan: int, amounts: np.ndarray) -> np.ndarray:
        f1 = np.interp(amounts, self.forecast.budgets, self.forecast.curves["f1"][plan])
        return f1 - self.price * amounts

    def _amounts(self, plan: int, budget: float) -> np.ndarray:
        """Less than a first cycle is read off a straight line, so only from the shortest one."""
        forecast, most = self.forecast, min(budget, self.limit(plan))
        first = forecast.first[plan]
        least = first if first > _SHORTEST * forecast.first.min() else 0.0
        amounts = np.union1d(forecast.budgets, [least, most])
        return np.r_[
            self.spent, amounts[(amounts > self.spent) & (least <= amounts) & (amounts <= most)]
        ]
