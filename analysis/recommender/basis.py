"""Which evidence answers a question, and which source models it can advise."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.recommender.evidence import Evidence, files_in
from analysis.recommender.files import SHIPPED, EvidenceFile, SourceModel
from analysis.recommender.guidelines import FAMILY_MEMBERS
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
        """The first one profiles texts."""
        from coref.encoding.quick import is_quicker

        saved = {name: read_model(name) for name in self.sources.values()}
        return {n: m.with_features(is_quicker(m.settings.encoder)).load() for n, m in saved.items()}

    def described(self, source: str) -> SourceModel:
        if source not in CARDS:
            return self.evidence.model
        return self.evidence.model.model_copy(update={"hash": read_model(source).fingerprint})


def english(files: Sequence[EvidenceFile]) -> Basis:
    """Chooses a source model by the guidelines. The method is the first file's, a shipped one."""
    names = {read_model(name).fingerprint: name for name in FAMILY_MEMBERS}
    methods = (file.method for file in files if file.model.hash in names)
    evidence = Evidence(files, names, next(methods, None))
    return Basis(evidence, {name: member_name("general", name) for name in GUIDELINES})


def multilingual(files: Sequence[EvidenceFile]) -> Basis:
    """Its shipped trials are from heads like it, each trained without the target's language."""
    hashes = {file.model.hash for file in files_in(SHIPPED) if is_multilingual(file)}
    names = dict.fromkeys([*hashes, read_model(MULTILINGUAL).fingerprint], MULTILINGUAL)
    methods = (file.method for file in files if file.model.hash in names)
    evidence = Evidence(files, names, next(methods, None))
    return Basis(evidence, dict.fromkeys(GUIDELINES, MULTILINGUAL))


def is_multilingual(file: EvidenceFile) -> bool:
    return any(domain.language != ENGLISH for domain in file.domains.values())


def of_model(files: Sequence[EvidenceFile], name: str | Path) -> Basis:
    """Advises this source model whatever the guidelines."""
    saved = read_model(name)
    name = _shipped_name(saved) or str(name)
    if name == MULTILINGUAL:
        return multilingual(files)
    if name in FAMILY_MEMBERS:
        return Basis(english(files).evidence, {CARDS[name].guidelines.name: name})
    if name not in CARDS:  # Only the user has swept it, so their latest method answers.
        latest = max((f.version for f in files if f.model.hash == saved.fingerprint), default=0)
        files = [f for f in files if f.version == latest or f.model.hash != saved.fingerprint]
    return Basis(Evidence(files, {saved.fingerprint: name}), dict.fromkeys(GUIDELINES, name))


def of_own_sweeps(files: Sequence[EvidenceFile], own: Sequence[EvidenceFile]) -> Iterator[Basis]:
    """One for each shipped model and method that the user has swept with, latest method first."""
    names = {read_model(name).fingerprint: name for name in CARDS} if own else {}
    kinds = {(file.model.hash, str(file.method)): file for file in own}
    for file in sorted(kinds.values(), key=lambda file: -file.version):
        if name := names.get(file.model.hash):
            evidence = Evidence(files, {file.model.hash: name}, file.method)
            yield Basis(evidence, dict.fromkeys(GUIDELINES, name))


def _shipped_name(saved: SavedModel) -> str | None:
    names = CARDS if saved.shipped else ()
    return next((name for name in names if read_model(name).fingerprint == saved.fingerprint), None)
