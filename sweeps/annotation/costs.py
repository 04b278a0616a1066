"""A project's measured times, as prices for the report and the recommender."""

import logging
from dataclasses import asdict
from pathlib import Path

from coref.annotation.measuring.timing import FEWEST_ANSWERS, FEWEST_PASSAGES, timing_of
from coref.annotation.project import Project
from coref.annotation.storage.events import ProjectError
from coref.settings import AnnotationCosts

logger = logging.getLogger(__name__)


def costs_of(folder: Path) -> AnnotationCosts:
    """The prices that a project has measured. Raises `ProjectError` if it has timed too little.

    A project times one kind of label. The other prices keep their ratios to that one.
    """
    timing, usual = timing_of(Project(folder).progress()), AnnotationCosts()
    if timing is None or not timing.label_seconds:
        raise ProjectError(
            f"{folder} cannot price a label yet; that takes {FEWEST_ANSWERS} or more timed "
            f"answers, or as many mentions in {FEWEST_PASSAGES} or more timed passages"
        )
    pace = timing.label_seconds / getattr(usual, timing.price)
    scaled = {name: pace * seconds for name, seconds in asdict(usual).items()}
    costs = AnnotationCosts(**scaled | {"word_seconds": timing.word_seconds})
    logger.info(
        "from %d labels: %.1f s a span, %.1f s a marked mention and %.2f s a word",
        *(timing.answers, costs.span_seconds, costs.mention_seconds, costs.word_seconds),
    )
    return costs
