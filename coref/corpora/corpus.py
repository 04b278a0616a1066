"""A corpus, and its division into a pool to label and documents to evaluate on."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from coref.corpora.division import DEV_SHARE, Division, Documents, cap, folded, hold_out, seeded
from coref.corpora.groups import groups, without_copies, works
from coref.document import Document
from coref.errors import CorpusError, SettingsError
from coref.storage import digest

Part = Literal["train", "dev", "test"]

logger = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Split:
    """What one trial may label (`pool`), tune on (`dev`) and is scored on (`evaluation`)."""

    pool: Documents
    dev: Documents
    evaluation: Documents
    singletons: bool

    @cached_property
    def fingerprint(self) -> str:
        parts = (self.pool, self.dev, self.evaluation)
        return digest([_contents(part) for part in parts], self.singletons)

    def scored_on(self, documents: int | None, seed: int) -> Self:
        """The same split, with a seeded sample of at most this many evaluation documents."""
        return replace(self, evaluation=cap(self.evaluation, None, documents, seed))

    def __repr__(self) -> str:
        return f"<Split: {len(self.pool)} pool, {len(self.dev)} dev, {len(self.evaluation)} scored>"


@dataclass(frozen=True, repr=False)
class Corpus:
    name: str
    documents: Documents
    singletons: bool
    """Whether clusters of one mention count, in key and response alike."""
    private: bool
    """A user's own files, whose words stay out of logs and results."""
    parts: tuple[Part, ...] = ()
    """Each document's given part. Left out, the seed divides the corpus."""
    folds: bool = False
    """The seed picks one of the documents' fifths as the test set, in place of a random draw."""
    divided: bool = False
    """The catalogue made the documents by dividing longer works."""
    language: str | None = None
    """As the catalogue or the user declares it."""

    @classmethod
    def of_files(
        cls,
        name: str,
        found: Mapping[Path, Sequence[Document]],
        parts: Mapping[Path, Part],
        singletons: bool,
        private: bool,
    ) -> Self:
        """From each file's documents, and each file's part if they are given."""
        documents = tuple(document for file in found for document in found[file])
        given = tuple(parts[file] for file in found for _ in found[file]) if parts else ()
        return cls(name, documents, singletons, private, given)

    @cached_property
    def fingerprint(self) -> str:
        whole = works(self.documents)
        joined = (
            [whole] if self.divided or (not self.parts and len(set(whole)) < len(whole)) else []
        )
        return digest(_contents(self.documents), self.singletons, self.parts, self.folds, *joined)

    def split(
        self,
        seed: int,
        evaluate_on: Literal["test", "dev"] = "test",
        pool_words: int | None = None,
        pool_documents: int | None = None,
    ) -> Split:
        """Divide the corpus. With `evaluate_on="dev"`, the test documents appear nowhere.

        `pool_words` and `pool_documents` cap the pool to a seeded sample of whole documents.
        """
        pool, dev, evaluation = self.sides(seed, evaluate_on)
        if not pool or not evaluation:
            count = len(self._groups)
            joined = count < len(self.documents)
            how = ", counting copies of a text or parts of a work as one" if joined else ""
            raise CorpusError(
                f"{self.name} has too few documents ({count}{how}) for both a pool and a "
                f"{evaluate_on} set; add documents, or put different text in files named train, "
                "dev and test"
            )
        sizes = [len(cluster) for document in evaluation for cluster in document.clusters]
        if max(sizes, default=0) < (1 if self.singletons else 2):
            raise CorpusError(
                f"{self.name} has no clusters to score in its {evaluate_on} set (seed {seed}); "
                "annotate those documents, or leave them out"
            )
        return Split(cap(pool, pool_words, pool_documents, seed), dev, evaluation, self.singletons)

    def sides(self, seed: int, evaluate_on: Literal["test", "dev"] = "test") -> Division:
        """The pool, the dev set and the scored documents of `split`, unchecked and uncapped."""
        if evaluate_on not in ("test", "dev"):
            raise SettingsError(f"evaluate_on is test or dev, not {evaluate_on!r}")
        pool, dev, test = self.divide(seed)
        if evaluate_on == "dev":
            if not dev:
                # Drawn with the copies of test documents still in, so that they move no others.
                whole, kept = self.as_given().pool if self.parts else pool, set(map(id, pool))
                drawn = hold_out(whole, groups(whole), DEV_SHARE, seed, "dev")
                pool, dev = (tuple(d for d in side if id(d) in kept) for side in drawn)
            return Division(pool, dev, dev)
        if self.parts or self.folds:
            return Division(pool, dev, test)
        scored = set(map(id, test))  # The reserved quarter joins the pool, in the corpus's order.
        return Division(tuple(d for d in self.documents if id(d) not in scored), (), test)

    def divide(self, seed: int) -> Division:
        """Three sets that share no text. No seed's dev documents are any seed's test documents."""
        if self.parts and not self.folds:
            return self._given
        return (folded if self.folds else seeded)(self.documents, self._groups, seed)

    def as_given(self) -> Division:
        """The given parts, copies and all. Given dev stands in for a missing train or test."""
        labelled = list(zip(self.documents, self.parts, strict=True))
        train, dev, test = (
            tuple(document for document, part in labelled if part == wanted)
            for wanted in ("train", "dev", "test")
        )
        if not test:
            return Division(train, (), dev)
        return Division(train, dev, test) if train else Division(dev, (), test)

    @cached_property
    def _given(self) -> Division:
        pool, dev, test = self.as_given()
        kept = Division(without_copies(pool, dev + test), without_copies(dev, test), test)
        for side, before, after in (("pool", pool, kept.pool), ("dev set", dev, kept.dev)):
            if dropped := len(before) - len(after):
                logger.warning(
                    "documents left out of the %s of %s, as they repeat text that is scored: %d",
                    *(side, self.name, dropped),
                )
        return kept

    @cached_property
    def _groups(self) -> list[list[int]]:
        return groups(self.documents)

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {len(self.documents)} documents>"


def _contents(documents: Documents) -> list[object]:
    return [(document.text_hash, document.clusters) for document in documents]
