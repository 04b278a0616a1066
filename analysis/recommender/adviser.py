"""Answers questions from the evidence."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from analysis.errors import QuestionError
from analysis.names import listed
from analysis.recommender.advice import advice_for
from analysis.recommender.basis import (
    Basis,
    english,
    multilingual,
    of_model,
    of_own_sweeps,
)
from analysis.recommender.evidence import all_evidence, files_in
from analysis.recommender.files import own_folder, texts_hash
from analysis.recommender.messages import Advice, Question
from analysis.recommender.probe import score_probe
from analysis.recommender.profile import profile
from analysis.recommender.sampling import passages
from analysis.recommender.situation import Situation
from analysis.recommender.wording import Paths
from coref.document import Document, Text
from coref.errors import SettingsError
from coref.models.cards import DEFAULT, MULTILINGUAL
from coref.models.routing import route

_LANGUAGE_PASSAGES = 30

logger = logging.getLogger(__name__)


def recommend(
    texts: Sequence[str] | None = None,
    *,
    domain: str | None = None,
    model: str | Path | None = None,
    probe: Sequence[Document] = (),
    **question: Any,
) -> Advice:
    """A plan for unlabelled texts, or for a swept domain by name.

    `probe` is a few labelled passages of the texts. `model` fixes the source model. The other
    keywords are the fields of `Question`, as in the body of `POST /v1/recommend`.
    """
    if (texts is None) == (domain is None):
        raise SettingsError("give `texts` or `domain`, and not both")
    asked, adviser = ask(**question), Adviser(model)
    if texts is not None:
        return adviser.about_texts([texts] if isinstance(texts, str) else texts, asked, probe)
    if probe:
        raise SettingsError("a swept domain needs no probe; give `texts`, or leave `probe` out")
    return adviser.about_domain(str(domain), asked)


def ask(**fields: Any) -> Question:
    """A question from keywords, of which those that are None keep their default."""
    try:
        return Question(**{name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        raise SettingsError(": ".join([*map(str, problem["loc"]), message])) from None


class Adviser:
    """With no `model`, or `default`, it chooses one."""

    def __init__(self, model: str | Path | None = None) -> None:
        model = None if model == DEFAULT else model
        files, own = all_evidence(), files_in(own_folder())
        self.basis = english(files) if model is None else of_model(files, model)
        self.evidence = self.basis.evidence
        self._model = str(model) if model else None
        self._other_languages = self.basis if model else multilingual(files)
        others = [] if model else [self._other_languages, *of_own_sweeps(files, own)]
        self.domains: dict[str, Basis] = {}
        """Every swept domain, with the evidence that answers for it."""
        for basis in (self.basis, *others):
            self.domains |= {n: basis for n in basis.evidence.domains if n not in self.domains}
        used = {file.sweep for basis in self.domains.values() for file in basis.evidence.pooled}
        if unused := [file.sweep for file in own if file.sweep not in used]:
            logger.warning(
                "not pooled, being of another model or method: %s. To ask about one, give its "
                "source model with --model",
                listed(unused),
            )

    def find(self, name: str) -> str:
        spelled = {known.lower().replace("_", "-"): known for known in self.domains}
        found = (
            name if name in self.domains else spelled.get(name.strip().lower().replace("_", "-"))
        )
        if found is None:
            raise QuestionError(
                "domain", f"it has not been swept; these have: {listed(self.domains, 30)}"
            )
        return found

    def about_domain(self, name: str, question: Question, paths: Paths | None = None) -> Advice:
        basis = self.domains[name := self.find(name)]
        situation = Situation(basis, question, basis.evidence.domains[name].profile, name)
        return advice_for(situation, paths or Paths(name.partition("@")[0]))

    def about_texts(
        self,
        texts: Sequence[str | Text],
        question: Question,
        probe: Sequence[Document] = (),
        paths: Paths | None = None,
    ) -> Advice:
        """The documents of a swept domain are recognised."""
        if not probe and (name := self._swept(texts)):
            return self.about_domain(name, question, paths)
        paths = paths or Paths()
        basis = self._basis_for(texts, paths.language)
        seen = profile(next(iter(basis.profilers.values())), texts, sources=basis.profilers)
        scored = score_probe(basis.models, probe) if probe else None
        return advice_for(Situation(basis, question, seen, probe=scored), paths)

    def _basis_for(self, texts: Sequence[str | Text], language: str | None) -> Basis:
        sample = list(passages(texts, _LANGUAGE_PASSAGES))
        is_foreign = route(sample, language, self._model).model == MULTILINGUAL
        return self._other_languages if is_foreign else self.basis

    def _swept(self, texts: Sequence[str | Text]) -> str | None:
        if not texts or not all(isinstance(text, Text) for text in texts):
            return None
        given = texts_hash(text for text in texts if isinstance(text, Text))
        return next(
            (n for n, b in self.domains.items() if b.evidence.domains[n].texts == given), None
        )
