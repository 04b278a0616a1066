"""The recommender's plan, for whatever the user left open."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from analysis.errors import EvidenceError
from analysis.names import points
from analysis.recommender.adviser import Adviser, ask
from analysis.recommender.messages import Advice
from analysis.recommender.wording import Paths
from coref.annotation.exchange.exporting import confirmed_passages
from coref.annotation.storage.folder import is_project
from coref.corpora import load_corpus
from coref.document import Document, Text
from coref.models.cards import CHOOSERS
from sweeps.specs.active import ActiveSpec

logger = logging.getLogger(__name__)


def advised(
    texts: Sequence[Text],
    given: dict[str, Any],
    probe: str | None,
    language: str | None,
) -> dict[str, Any]:
    """Complete `given`, the values of `annotate`'s flags, by the recommender's advice.

    Where the advice is a whole plan for fewer hours than were offered, those are the budget.
    """
    try:
        advice = _advice(texts, given, _labelled(probe, language), language)
    except EvidenceError as error:
        logger.warning(
            "the recommender has no advice (%s), so the settings are the defaults", error
        )
        return given
    plan: dict[str, Any] = {
        "model": advice.source_model,
        "fine_tuning": ActiveSpec.model_validate({"fine_tuning": advice.fine_tuning}).fine_tuning[
            0
        ],
        "strategy": advice.strategy,
        "k": advice.k,
        "m": None if advice.m == "all" else advice.m,
        "growth": 0.0 if "k" in given else advice.growth,
        **given,
    }
    if "strategy" in given:
        return plan
    logger.info(
        "the recommender advises %s from the model %s, and expects F1 to go from %s to %s",
        *(advice.strategy, advice.source_model),
        *map(points, (advice.start_f1, advice.expected_f1)),
    )
    if advice.label_nothing:
        logger.warning("it expects no label to be worth its cost; the project starts all the same")
    elif advice.hours < given.get("hours", 0):
        logger.warning(
            "it advises %g of the %g hours, so that is the budget. %s To spend more, give "
            "`annotate` the project's folder and --hours",
            *(advice.hours, given["hours"], advice.stopping),
        )
        return plan | {"hours": advice.hours, "offered_hours": given["hours"]}
    return plan


def _advice(
    texts: Sequence[Text],
    given: dict[str, Any],
    probe: Sequence[Document],
    language: str | None,
) -> Advice:
    model = given.get("model")
    try:
        adviser = Adviser(None if model in CHOOSERS else model)
    except EvidenceError:
        logger.warning("this model has no evidence, so the settings are the shipped models'")
        adviser = Adviser()
    known = adviser.strategies
    # A strategy of the user's own may be in their evidence, and not in this folder.
    built_in = {name for name in known if ":" not in name}
    wanted = known & {given["strategy"]} if "strategy" in given else built_in
    question = ask(
        **{key: given.get(key) for key in ("spans", "hours", "singletons", "entities")},
        **(asdict(given["costs"]) if "costs" in given else {}),
        without=sorted(known - wanted) if wanted else None,
    )
    return adviser.about_texts(texts, question, probe, Paths(language=language))


def _labelled(probe: str | None, language: str | None) -> Sequence[Document]:
    if probe and is_project(folder := Path(probe).expanduser()):
        return confirmed_passages(folder)
    return load_corpus(probe, language=language).documents if probe else ()
