"""Which plans a question leaves to choose from."""

import numpy as np

from analysis.axes import document_limit
from analysis.errors import QuestionError
from analysis.names import listed
from analysis.recommender.messages import Question
from analysis.recommender.outcomes import Outcomes, seed_mean


def allowed_plans(outcomes: Outcomes, question: Question) -> np.ndarray:
    """[plans]. Those whose first cycle is over the budget stay only if there is no other."""
    strategies = dict.fromkeys(plan.strategy for plan in outcomes.plans)
    if not set(question.without) < strategies.keys():
        raise QuestionError("without", f"name some of {listed(strategies, 20)}, but not all")
    allowed = np.array(
        [
            document_limit(plan.m) <= (question.max_m or np.inf)
            and plan.strategy not in question.without
            for plan in outcomes.plans
        ]
    )
    if not allowed.any():
        raise QuestionError("max_m", f"the evidence has no m as low as {question.max_m}")
    affordable = allowed & fits_a_cycle(outcomes)
    return affordable if affordable.any() else allowed


def fits_a_cycle(outcomes: Outcomes) -> np.ndarray:
    """[plans]: whether the budget pays for a first cycle."""
    return seed_mean(seed_mean(outcomes.cycles).T) >= 1 - 1e-9
