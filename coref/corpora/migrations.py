"""The splits of stored results, which an earlier release may have made by other rules."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from coref.corpora.corpus import Corpus, Split
from coref.corpora.division import (
    DEV_SHARE,
    FOLDS,
    TEST_SHARE,
    Division,
    Documents,
    cap,
    hold_out,
)
from coref.errors import CorpusError


def stored_split(
    corpus: Corpus,
    seed: int,
    evaluate_on: Literal["test", "dev"] = "test",
    pool_words: int | None = None,
    pool_documents: int | None = None,
    *,
    fingerprint: str,
    evaluation_documents: int | None = None,
) -> Split:
    """The split with this fingerprint, by today's rules or by the earlier ones.

    The arguments are those of `Corpus.split` and `Split.scored_on`. Singletons count or not as
    they did then, whatever the corpus says. Raises `CorpusError` if no split fits.
    """
    for pool, dev, evaluation in _candidates(corpus, seed, evaluate_on):
        capped = cap(pool, pool_words, pool_documents, seed)
        for singletons in (corpus.singletons, not corpus.singletons):
            split = Split(capped, dev, evaluation, singletons).scored_on(evaluation_documents, seed)
            if split.fingerprint == fingerprint:
                return split
    raise CorpusError(f"{corpus.name} is not the data that the cell ran on, or has changed")


def earlier_division(corpus: Corpus, seed: int) -> Division:
    """The pool, dev and test sets as they were before a part was reserved for dev."""
    documents = corpus.documents
    if corpus.folds:
        total = len(documents)
        turn = seed % FOLDS * total // FOLDS
        rotated = documents[turn:] + documents[:turn]
        dev_start, test_start = total * (FOLDS - 2) // FOLDS, total * (FOLDS - 1) // FOLDS
        return Division(rotated[:dev_start], rotated[dev_start:test_start], rotated[test_start:])
    if corpus.parts:
        return corpus.as_given()
    pool, test = hold_out(documents, _earlier_groups(corpus, documents), TEST_SHARE, seed, "test")
    return Division(pool, (), test)


def _candidates(
    corpus: Corpus, seed: int, evaluate_on: Literal["test", "dev"]
) -> Iterator[Division]:
    yield corpus.sides(seed, evaluate_on)
    if evaluate_on == "test":
        yield earlier_division(corpus, seed)
        return
    pool, dev, _ = corpus.divide(0)  # A search divides by seed 0, whatever its seed.
    yield Division(pool, dev, dev)
    for dividing in (seed, 0):
        pool, dev, _ = earlier_division(corpus, dividing)
        if not dev:
            pool, dev = hold_out(pool, _earlier_groups(corpus, pool), DEV_SHARE, seed, "dev")
        yield Division(pool, dev, dev)


def _earlier_groups(corpus: Corpus, documents: Documents) -> list[list[int]]:
    groups = defaultdict(list)
    for position, document in enumerate(documents):
        key = document.id.rpartition("_part")[0] if corpus.divided else document.words
        groups[key].append(position)
    return list(groups.values()) if len(groups) > 1 else [[i] for i in range(len(documents))]
