"""The recommender's front door: finds the evidence for a request, and answers from it."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from analysis.errors import EvidenceError, RequestError
from analysis.names import STRATEGY_SUMMARIES, listed
from analysis.recommender.advice import advice_for
from analysis.recommender.decision import Decision, Target
from analysis.recommender.evidence import FAMILY_MEMBERS, Evidence, pools
from analysis.recommender.files import own_evidence, shipped_evidence, texts_hash
from analysis.recommender.messages import Advice, AdviceRequest
from analysis.recommender.probe import score_probe
from analysis.recommender.profile import profile, profiler_of
from analysis.recommender.sampling import passages
from analysis.recommender.wording import Paths
from coref.document import Document, Text
from coref.errors import SettingsError
from coref.models.cards import CARDS, DEFAULT, MULTILINGUAL
from coref.models.routing import route
from coref.models.sources import fitting_sources
from coref.models.store import read_model

if TYPE_CHECKING:
    from coref.models.model import Model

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
    keywords are the fields of `AdviceRequest`, as in the body of `POST /v1/recommend`.
    """
    if (texts is None) == (domain is None):
        raise SettingsError("give `texts` or `domain`, and not both")
    request, adviser = ask(**question), Adviser(model)
    if texts is not None:
        return adviser.about_texts([texts] if isinstance(texts, str) else texts, request, probe)
    if probe:
        raise SettingsError("a swept domain needs no probe; give `texts`, or leave `probe` out")
    return adviser.about_domain(str(domain), request)


def ask(**fields: Any) -> AdviceRequest:
    """A request from keywords, where None means the default. Raises `SettingsError` if bad."""
    try:
        return AdviceRequest(**{name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        raise SettingsError(": ".join([*map(str, problem["loc"]), message])) from None


class Adviser:
    """Answers from the shipped evidence and the user's own, as they are when it is made.

    With no `model`, or `default`, it chooses the source. Raises `EvidenceError` if `model` has no
    evidence. That of a shipped model is found by its name, and that of a file by its hash.
    """

    def __init__(self, model: str | Path | None = None) -> None:
        self._shipped, own = shipped_evidence(), own_evidence()
        self._files = [*self._shipped, *own]
        self._models: dict[str, Model] = {}
        self._model: str | None = None
        if model in (None, DEFAULT):
            # A shipped model that is never advised answers only for the user's own sweeps of it.
            wanted = {*FAMILY_MEMBERS, MULTILINGUAL, *(file.model.name for file in own)} - {None}
        else:
            self._model, key = self._named(str(model))
            wanted = {*FAMILY_MEMBERS} if key in FAMILY_MEMBERS else {key}
        files = [file for file in self._files if (file.model.name or file.model.hash) in wanted]
        self._pools = [Evidence(pooled, self._model) for pooled in pools(files)]
        if not self._pools:
            raise EvidenceError(
                f"there is no evidence for the model {model}; run a sweep with it, and add that "
                "with `corefsweep evidence add`"
            )
        self.domains: dict[str, Evidence] = {}
        """Every swept domain, with the evidence of the latest method that it was swept under."""
        for evidence in self._pools:
            names = (name for name in evidence.domains if self._sources_on(evidence, name))
            self.domains |= {name: evidence for name in names if name not in self.domains}
        self.strategies = {name for each in self._pools for name in each.table["strategy"].unique()}
        used = {file.sweep for evidence in self.domains.values() for file in evidence.files}
        if unused := [file.sweep for file in own if file.sweep not in used]:
            logger.warning(
                "not pooled, being of another model or method: %s. To ask about one, give its "
                "source model with --model",
                listed(unused),
            )

    def evidence_for(self, source: str | None = None) -> Evidence:
        """The evidence from which a source model is forecast on new text: the shipped, if any."""
        source = self._model or source or fitting_sources()[0]
        alike = FAMILY_MEMBERS if source in FAMILY_MEMBERS else (source, None)
        fitting = (evidence for evidence in self._pools if evidence.model.name in alike)
        return max(fitting, key=lambda evidence: evidence.files[0] in self._shipped)

    def find(self, name: str) -> str:
        """A swept domain's name, however it is spelled. Raises `RequestError` if there is none."""
        spelled = {known.lower().replace("_", "-"): known for known in self.domains}
        found = (
            name if name in self.domains else spelled.get(name.strip().lower().replace("_", "-"))
        )
        if found is None:
            raise RequestError(
                "domain", f"it has not been swept; these have: {listed(self.domains, 30)}"
            )
        return found

    def about_domain(self, name: str, request: AdviceRequest, paths: Paths | None = None) -> Advice:
        """Advice for a swept domain, from its own trials."""
        evidence = self.domains[name := self.find(name)]
        known, sources = evidence.domains[name], self._sources_on(evidence, name)
        target = Target(evidence, known.profile, known.language, sources, name)
        return self.about(target, request, paths or Paths(name.partition("@")[0]))

    def about_texts(
        self,
        texts: Sequence[str | Text],
        request: AdviceRequest,
        probe: Sequence[Document] = (),
        paths: Paths | None = None,
    ) -> Advice:
        """Advice for any texts. The documents of a swept domain get that domain's."""
        if not probe and (name := self._swept(texts)):
            return self.about_domain(name, request, paths)
        paths = paths or Paths()
        sample = list(passages(texts, _LANGUAGE_PASSAGES))
        language = route(sample, paths.language, self._model).language
        fitting = fitting_sources(request.entities, request.singletons, language)
        sources = [self._model] if self._model else fitting
        evidence = self.evidence_for(sources[0])
        is_own = evidence.model.name is None
        profilers = {name: self._loaded(name if is_own else profiler_of(name)) for name in sources}
        scored = None
        if probe:
            models = {name: self._loaded(name) for name in sources}
            scored = score_probe(models, probe, singletons=request.singletons is not False)
        target = Target(evidence, profile(profilers, texts), language, sources, probe=scored)
        return self.about(target, request, paths)

    def about(self, target: Target, request: AdviceRequest, paths: Paths) -> Advice:
        """Advice for a target that has been profiled."""
        if set(request.without) - {*self.strategies, *STRATEGY_SUMMARIES}:
            raise RequestError("without", f"name some of {listed(sorted(self.strategies), 20)}")
        return advice_for(Decision(request, target), paths, self._files)

    def _named(self, model: str) -> tuple[str, str]:
        """What to call a model, and the name or else the hash under which it has evidence."""
        if model in CARDS or any(file.model.name == model for file in self._files):
            return model, model
        saved = read_model(model)
        known = (file.model.name for file in self._files if file.model.hash == saved.fingerprint)
        name = saved.shipped.name if saved.shipped else next(known, None)
        return name or model, name or saved.fingerprint

    def _sources_on(self, evidence: Evidence, domain: str) -> list[str]:
        ran = evidence.table["model"][evidence.table["domain"] == domain].unique()
        return [name for name in ran if self._model in (None, name)]

    def _loaded(self, name: str) -> Model:
        from coref.encoding.quick import is_quicker

        if name not in self._models:
            saved = read_model(name)
            self._models[name] = saved.with_features(is_quicker(saved.settings.encoder)).load()
        return self._models[name]

    def _swept(self, texts: Sequence[str | Text]) -> str | None:
        documents = [text for text in texts if isinstance(text, Text)]
        given = texts_hash(documents) if texts and len(documents) == len(texts) else None
        return next((n for n, own in self.domains.items() if own.domains[n].texts == given), None)
