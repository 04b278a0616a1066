"""The table of strategies, and the way to plug in another. Imports no torch."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache, partial
from typing import Any

from coref.active.questions import (
    DocumentQuestion,
    MentionsQuestion,
    PassageQuestion,
    QuestionKind,
    SpanQuestion,
)
from coref.active.strategies import baselines, diversity, passages, uncertainty
from coref.active.strategies.selection import Choose, by_rows, by_score
from coref.errors import StrategyError
from coref.parameters import checked_parameters, checked_value, import_function, split_call, unknown


@dataclass(frozen=True)
class Strategy:
    """A way to choose a batch, and the kind of question that is asked about it."""

    choose: Choose
    question: QuestionKind = field(default_factory=SpanQuestion)


STRATEGIES = {
    "random": Strategy(baselines.any_spans),
    "random-ment": Strategy(by_score(baselines.uniform)),
    "ment-ent": Strategy(by_score(uncertainty.mention_entropy)),
    "clust-ent": Strategy(by_score(uncertainty.cluster_entropy)),
    "cond-ent": Strategy(uncertainty.by_formula(uncertainty.conditional_entropy)),
    "joint-ent": Strategy(uncertainty.by_formula(uncertainty.joint_entropy)),
    "li-clust-ent": Strategy(by_score(uncertainty.antecedent_cluster_entropy)),
    "whole-doc": Strategy(baselines.unread_documents, DocumentQuestion()),
    "badge": Strategy(by_rows(diversity.badge)),
    "core-set": Strategy(by_rows(diversity.core_set)),
    "random-passages": Strategy(baselines.any_passages, PassageQuestion()),
    "passages": Strategy(passages.by_design, PassageQuestion()),
    "mentions-only": Strategy(baselines.any_passages, MentionsQuestion()),
}

DEFAULT_STRATEGIES = (
    *("random", "random-ment", "ment-ent", "clust-ent"),
    *("cond-ent", "joint-ent", "li-clust-ent", "whole-doc"),
    *("passages", "random-passages"),
)
"""Those of a spec that names none."""


def load_strategy(text: str) -> Strategy:
    """A built-in strategy by name, or the user's as `module:name`, with any parameters.

    Raises `StrategyError` if there is none, or the parameters do not fit it.
    """
    name, given = split_call(text)
    what = f"the strategy {name}"
    if name not in STRATEGIES and not all(name.partition(":")):
        raise StrategyError(unknown("strategy", name, STRATEGIES))
    question: Any = question_of(name)
    declared = {each.name: each.type for each in fields(question)}
    own = {key: value for key, value in given.items() if key not in declared}
    question = replace(
        question,
        **{k: checked_value(what, k, declared[k], v) for k, v in given.items() if k in declared},
    )
    if name not in STRATEGIES:
        function = import_function("strategy", name, StrategyError)
        fixed = _fixed_arguments(name, function)
        function = partial(function, **checked_parameters(what, function, fixed, own))
        return Strategy(by_rows(function) if fixed == 4 else by_score(function), question)
    if own:
        takes = ", ".join(declared) or "none"
        raise StrategyError(f"{what} has no parameter {min(own)}; it takes {takes}")
    return Strategy(STRATEGIES[name].choose, question)


@lru_cache(maxsize=1024)
def question_of(text: str) -> QuestionKind:
    """A strategy's kind of question, without its parameters. A user's strategy asks about spans."""
    name = text.partition("(")[0].strip()
    return STRATEGIES.get(name, STRATEGIES["random"]).question


def _fixed_arguments(name: str, function: Callable[..., Any]) -> int:
    """4 for a user's function of (pool, k, m, random), and 2 for one of (pool, random)."""
    required = [
        each
        for each in inspect.signature(function).parameters.values()
        if each.default is each.empty
        and each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
    ]
    if len(required) == 4:
        return 4
    try:
        inspect.signature(function).bind_partial(None, None)
    except TypeError:
        raise StrategyError(
            f"the strategy {name!r} must be a function of (pool, random) or of (pool, k, m, random)"
        ) from None
    return 2
