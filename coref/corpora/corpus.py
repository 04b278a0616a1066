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
        """A hash of the three sides' words and clusters, and of whether singletons count."""
        parts = (self.pool, self.dev, self.evaluation)
        return digest([_contents(part) for part in parts], self.singletons)

    def scored_on(self, documents: int | None, seed: int) -> Self:
        """The same split, with a seeded sample of at most this many evaluation documents."""
        return replace(self, evaluation=cap(self.evaluation, None, documents, seed))

    def __repr__(self) -> str:
        return f"<Split: {len(self.pool)} pool, {len(self.dev)} dev, {len(self.evaluation)} scored>"


@dataclass(frozen=True, repr=False)
class Corpus:
    """Documents, and the rules by which they are split and scored."""

    name: str
    documents: Documents
    singletons: bool
    """Whether clusters of one mention count, in key and response alike."""
    private: bool
    """Whether these are a user's own files, whose words stay out of logs and results."""
    parts: tuple[Part, ...] = ()
    """Each document's given part. Left out, the seed divides the corpus."""
    folds: bool = False
    """Whether the seed picks one of the documents' fifths as the test set, not a random third."""
    divided: bool = False
    """Whether the catalogue made the documents by dividing longer works."""
    language: str | None = None
    """The language that the catalogue or the user declares, if any."""

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the words and clusters, and of all else that decides a split."""
        whole = works(self.documents)
        splits_by_work = self.divided or (not self.parts and len(set(whole)) < len(whole))
        joined = [whole] if splits_by_work else []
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
        """Pool, dev and test sets that share no text. No dev document is in any seed's test set."""
        if self.parts and not self.folds:
            return self._given
        return (folded if self.folds else seeded)(self.documents, self._groups, seed)

    def as_given(self) -> Division:
        """The corpus's own parts, duplicates kept. Dev stands in for a missing train or test."""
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


def part_of_each(
    found: Mapping[Path, Sequence[Document]], parts: Mapping[Path, Part]
) -> tuple[Part, ...]:
    """Each document's part, from each file's documents and part. Empty if no parts are given."""
    return tuple(parts[file] for file in found for _ in found[file]) if parts else ()


def _contents(documents: Documents) -> list[object]:
    return [(document.text_hash, document.clusters) for document in documents]


def corpus_statistics(documents: Sequence[Document], max_span_width: int) -> dict[str, int]:
    """Count documents, words, mentions and so on, and the mentions that a model cannot propose."""
    clusters = [cluster for document in documents for cluster in document.clusters]
    faults = [
        (end - start >= max_span_width, document.sentence_of(start) != document.sentence_of(end))
        for document in documents
        for cluster in document.clusters
        for start, end in cluster
    ]
    return {
        "documents": len(documents),
        "sentences": sum(len(document.sentences) for document in documents),
        "words": sum(document.sentence_starts[-1] for document in documents),
        "mentions": len(faults),
        "clusters": len(clusters),
        "singleton_clusters": sum(len(cluster) == 1 for cluster in clusters),
        "unreachable_mentions": sum(map(any, faults)),
        "too_wide_mentions": sum(too_wide for too_wide, _ in faults),
        "cross_sentence_mentions": sum(crosses for _, crosses in faults),
    }
