"""Chooses a source model by the texts' language, and warns if a model does not know it."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from coref.document import Text
from coref.formats import language_code
from coref.formats.language import ENGLISH, words_by_language
from coref.models.cards import DEFAULT, MULTILINGUAL
from coref.models.sources import fitting_sources
from coref.models.store import SavedModel, read_model

OTHER_SHARE = 0.1
"""With this share of its words in other languages, a collection is not English. The English models
are a little better on English, and far worse on anything else."""

logger = logging.getLogger(__name__)


class Route(NamedTuple):
    language: str
    model: str


def route(texts: Sequence[Text], language: str | None = None, model: str | None = None) -> Route:
    """The texts' language and source model, from whichever of the two the user gave.

    With no `model`, or `default`, English gets `general` and any other language `multilingual`.
    A given model is kept, with a warning if it does not know the language.
    """
    language = language_of(texts, language)
    if model and model != DEFAULT:
        warn_if_unknown(language, read_model(model), model)
        return Route(language, model)
    model = fitting_sources(language=language)[0]
    if language != ENGLISH:
        logger.info("the language is %s, so the model is %s", language, model)
    return Route(language, model)


def language_of(texts: Sequence[Text], declared: str | None = None) -> str:
    """The declared language; else English, or the commonest other if others reach `OTHER_SHARE`."""
    if declared:
        return language_code(declared)
    words = words_by_language(texts)
    total = words.total()
    del words[ENGLISH]
    if not words:
        return ENGLISH
    [(commonest, _)] = words.most_common(1)
    if words.total() >= OTHER_SHARE * total:
        return commonest
    logger.warning(
        "the text is taken for English, but %s of its %s words are in documents that look like "
        "another language, mostly %s. --model %s reads both; --language en ends this warning",
        *(f"{words.total():,}", f"{total:,}", commonest, MULTILINGUAL),
    )
    return ENGLISH


def warn_if_unknown(language: str, model: SavedModel, name: str) -> None:
    """Log a warning if the model, called `name`, is not known to handle the language."""
    if not (language in (ENGLISH, *model.origin.languages) or model.settings.word_classes):
        logger.warning(
            "the language is %s, which the model %s is not known to have learned, so expect poor "
            "results. The model %s is for any language",
            *(language, name, MULTILINGUAL),
        )
