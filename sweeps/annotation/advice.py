"""The recommender's plan, for whatever the user left open."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from analysis import EvidenceError
from analysis.names import points
from analysis.recommender.adviser import Adviser, ask
from coref.active.questions import SpanQuestion
from coref.active.strategies import question_of
from coref.document import Text

logger = logging.getLogger(__name__)


def advised(
    texts: Sequence[Text], given: dict[str, Any], probe: str | None, spans_only: bool
) -> dict[str, Any]:
    """`given` and the result have the keys of `annotate`'s flags."""
    model = given.get("model", "default")
    try:
        adviser = Adviser("default" if model in ("auto", "declared") else model)
    except EvidenceError:
        logger.warning("this model has no evidence, so the settings are the default model's")
        adviser = Adviser()
    known = {plan.strategy for plan in adviser.evidence.curves.plans}
    wanted = {name for name in known if ":" not in name}
    if "strategy" in given:
        wanted = known & {given["strategy"]}
    elif spans_only:
        wanted = {name for name in wanted if isinstance(question_of(name), SpanQuestion)}
    question = ask(
        **{key: given.get(key) for key in ("spans", "hours", "singletons")},
        **(asdict(given["costs"]) if "costs" in given else {}),
        entities="some" if given.get("entities") == "people" else given.get("entities"),
        without=sorted(known - wanted) if wanted else None,
    )
    advice = adviser.about_texts(texts, question)
    logger.info(
        "the recommender advises %s, k = %d, m = %s: about %s F1, with %s confidence",
        *(advice.strategy, advice.k, advice.m),
        *(points(advice.expected_gain, signed=True), advice.confidence),
    )
    return {
        "strategy": advice.strategy,
        "k": advice.k,
        "m": None if advice.m == "all" else advice.m,
    }
