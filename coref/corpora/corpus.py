"""A corpus, and its division into a pool to label and documents to evaluate on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Literal, Self

from coref.corpora.long_works import work_of
from coref.document import Document
from coref.errors import CorpusError, SettingsError
from coref.storage import digest

Part = Literal["train", "dev", "test"]
Documents = tuple[Document, ...]

FOLDS = 5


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
        return replace(self, evaluation=_cap(self.evaluation, None, documents, seed))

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
    """The seed picks one of five rotations of the documents, in place of a random draw."""
    divided: bool = False
    """The documents are parts of longer works, and a split keeps each work on one side."""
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
        works = [list(map(work_of, self.documents))] if self.divided else []
        return digest(_contents(self.documents), self.singletons, self.parts, self.folds, *works)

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
        if evaluate_on not in ("test", "dev"):
            raise SettingsError(f"evaluate_on is test or dev, not {evaluate_on!r}")
        pool, dev, test = self.divide(seed)
        if evaluate_on == "dev" and not dev:
            pool, dev = _hold_out(pool, 1 / 4, seed, "dev", self.divided)
        evaluation = dev if evaluate_on == "dev" else test
        if not pool or not evaluation:
            raise CorpusError(
                f"{self.name} has too few documents ({len(self.documents)}) for both a pool and a "
                f"{evaluate_on} set; add documents, or divide long ones"
            )
        sizes = [len(cluster) for document in evaluation for cluster in document.clusters]
        if max(sizes, default=0) < (1 if self.singletons else 2):
            raise CorpusError(
                f"{self.name} has no clusters to score in its {evaluate_on} set (seed {seed}); "
                "annotate those documents, or leave them out"
            )
        return Split(_cap(pool, pool_words, pool_documents, seed), dev, evaluation, self.singletons)

    def divide(self, seed: int) -> tuple[Documents, Documents, Documents]:
        """The whole pool, dev and test sets. Given dev stands in for a missing train or test."""
        if self.folds:
            total = len(self.documents)
            turn = seed % FOLDS * total // FOLDS
            rotated = self.documents[turn:] + self.documents[:turn]
            dev_start, test_start = total * (FOLDS - 2) // FOLDS, total * (FOLDS - 1) // FOLDS
            return rotated[:dev_start], rotated[dev_start:test_start], rotated[test_start:]
        if not self.parts:
            pool, test = _hold_out(self.documents, 1 / 3, seed, "test", self.divided)
            return pool, (), test
        labelled = list(zip(self.documents, self.parts, strict=True))
        train, dev, test = (
            tuple(document for document, part in labelled if part == wanted)
            for wanted in ("train", "dev", "test")
        )
        if not test:
            return train, (), dev
        return (train, dev, test) if train else (dev, (), test)

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {len(self.documents)} documents>"


def _contents(documents: Documents) -> list[object]:
    return [(document.text_hash, document.clusters) for document in documents]


def _shuffled(count: int, seed: int, purpose: str) -> list[int]:
    """Ordered by a hash, so that no upgrade of a random generator can change a split."""
    return sorted(range(count), key=lambda index: digest(purpose, int(seed), index))


def _select(documents: Documents, indices: Iterable[int]) -> Documents:
    return tuple(documents[index] for index in sorted(indices))


def _hold_out(
    documents: Documents, share: float, seed: int, purpose: str, by_work: bool
) -> tuple[Documents, Documents]:
    """The rest, and a seeded share. Parts of a work stay together, as do copies of a text."""
    copies = defaultdict(list)
    for index, document in enumerate(documents):
        copies[work_of(document) if by_work else document.words].append(index)
    groups = list(copies.values()) if len(copies) > 1 else [[i] for i in range(len(documents))]
    shuffled = [groups[index] for index in _shuffled(len(groups), seed, purpose)]
    size = max(1, round(len(groups) * share))
    return _select(documents, chain(*shuffled[size:])), _select(documents, chain(*shuffled[:size]))


def _cap(pool: Documents, words: int | None, documents: int | None, seed: int) -> Documents:
    """The longest run of the shuffled pool that is within both caps, and at least one document."""
    for name, cap in (("pool_words", words), ("pool_documents", documents)):
        if cap is not None and cap < 1:
            raise SettingsError(f"{name} must be at least 1, not {cap}")
    if words is None and documents is None:
        return pool
    chosen: list[int] = []
    total = 0
    for index in _shuffled(len(pool), seed, "pool")[:documents]:
        total += pool[index].sentence_starts[-1]
        if chosen and words is not None and total > words:
            break
        chosen.append(index)
    return _select(pool, chosen)
