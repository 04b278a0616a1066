"""A project's measured times, as prices for the report and the recommender."""

import logging
from dataclasses import asdict
from pathlib import Path

from coref.active.costs import AnnotationCosts
from coref.annotation.events import ProjectError
from coref.annotation.project import Project
from coref.annotation.timing import FEWEST_ANSWERS, measure

logger = logging.getLogger(__name__)


def costs_of(folder: Path) -> AnnotationCosts:
    """A project times queried spans or marked mentions. The other prices keep their ratios."""
    project = Project(folder)
    progress, usual = project.progress(), AnnotationCosts()
    timing = measure(progress.replies, project.texts)
    if timing is None or not timing.label_seconds:
        raise ProjectError(
            f"{folder} cannot price a label yet; that takes {FEWEST_ANSWERS} or more timed answers"
        )
    pace = timing.label_seconds / getattr(usual, progress.question.price)
    scaled = {name: pace * seconds for name, seconds in asdict(usual).items()}
    costs = AnnotationCosts(**scaled | {"word_seconds": timing.word_seconds})
    logger.info(
        "from %d answers: %.1f s a span, %.1f s a marked mention and %.2f s a word",
        *(timing.answers, costs.span_seconds, costs.mention_seconds, costs.word_seconds),
    )
    return costs
