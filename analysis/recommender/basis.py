"""Which evidence answers a question, and which source models it can advise."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.recommender.evidence import Evidence, files_in
from analysis.recommender.files import SHIPPED, EvidenceFile, SourceModel
from analysis.recommender.guidelines import FAMILY_MEMBERS, PROFILERS
from coref.formats.language import ENGLISH
from coref.models.cards import CARDS, GUIDELINES, MULTILINGUAL, member_name
from coref.models.store import SavedModel, read_model

if TYPE_CHECKING:
    from coref.models.model import Model


@dataclass(frozen=True)
class Basis:
    evidence: Evidence
    sources: Mapping[str, str]
    """For each set of guidelines, the source model to start from."""

    @cached_property
    def models(self) -> dict[str, Model]:
        """The source models by name. Each loads its encoder on first use."""
        return {name: _loaded(name) for name in self.sources.values()}

    @cached_property
    def profilers(self) -> dict[str, Model]:
        """For each source model, the one that profiles texts in its place."""
        if self.evidence.model.name is None or MULTILINGUAL in self.sources.values():
            return self.models
        return {source: _loaded(PROFILERS[rules]) for rules, source in self.sources.items()}

    def described(self, source: str) -> SourceModel:
        if source not in CARDS:
            return self.evidence.model
        today = {"hash": read_model(source).fingerprint, "name": source}
        return self.evidence.model.model_copy(update=today)


def _loaded(name: str) -> Model:
    from coref.encoding.quick import is_quicker

    saved = read_model(name)
    return saved.with_features(is_quicker(saved.settings.encoder)).load()


def english(files: Sequence[EvidenceFile]) -> Basis:
    """Chooses a source model by the guidelines. The method is the first file's, a shipped one."""
    names = _hashes_of(files, FAMILY_MEMBERS)
    methods = (file.method for file in files if file.model.hash in names)
    evidence = Evidence(files, names, next(methods, None))
    return Basis(evidence, {name: member_name("general", name) for name in GUIDELINES})


def multilingual(files: Sequence[EvidenceFile]) -> Basis:
    """Its shipped trials are from heads like it, each trained without the target's language."""
    hashes = {file.model.hash for file in files_in(SHIPPED) if is_multilingual(file)}
    names = dict.fromkeys([*hashes, *_hashes_of(files, [MULTILINGUAL])], MULTILINGUAL)
    methods = (file.method for file in files if file.model.hash in names)
    evidence = Evidence(files, names, next(methods, None))
    return Basis(evidence, dict.fromkeys(GUIDELINES, MULTILINGUAL))


def is_multilingual(file: EvidenceFile) -> bool:
    return any(domain.language != ENGLISH for domain in file.domains.values())


def of_model(files: Sequence[EvidenceFile], model: str | Path) -> Basis:
    """Advises this source model whatever the guidelines."""
    name, fingerprint = str(model), None
    if name not in CARDS and not _hashes_of(files, [name]):
        saved = read_model(model)
        name, fingerprint = shipped_name(saved) or name, saved.fingerprint
    if name == MULTILINGUAL:
        return multilingual(files)
    if name in FAMILY_MEMBERS:
        return Basis(english(files).evidence, {CARDS[name].guidelines.name: name})
    if not (names := _hashes_of(files, [name])):  # A user's own: their latest method answers.
        latest = max((f.version for f in files if f.model.hash == fingerprint), default=0)
        files = [f for f in files if f.version == latest or f.model.hash != fingerprint]
        names = {str(fingerprint): name}
    return Basis(Evidence(files, names), dict.fromkeys(GUIDELINES, name))


def of_own_sweeps(files: Sequence[EvidenceFile], own: Sequence[EvidenceFile]) -> Iterator[Basis]:
    """One for each shipped model and method that the user has swept with, latest method first."""
    kinds = {(file.model.hash, str(file.method)): file for file in own}
    for file in sorted(kinds.values(), key=lambda file: -file.version):
        if name := file.model.name:
            evidence = Evidence(files, {file.model.hash: name}, file.method)
            yield Basis(evidence, dict.fromkeys(GUIDELINES, name))


def shipped_name(saved: SavedModel) -> str | None:
    """The name under which these weights ship today, or None."""
    names = CARDS if saved.shipped else ()
    return next((name for name in names if read_model(name).fingerprint == saved.fingerprint), None)


def _hashes_of(files: Sequence[EvidenceFile], names: Sequence[str]) -> dict[str, str]:
    """Each hash that the named models have had in these files, with the model's name."""
    return {file.model.hash: str(file.model.name) for file in files if file.model.name in names}
