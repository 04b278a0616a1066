"""From a name or a path to a corpus."""

import os
from dataclasses import replace
from difflib import get_close_matches

from coref.corpora.catalogue import CATALOGUE, Published, Sample
from coref.corpora.corpus import Corpus
from coref.corpora.own import locate, read_own
from coref.errors import CorpusError
from coref.formats import ReadOptions, find_format
from coref.formats.annotated.gap import refuse_gap

_UNDISTRIBUTED = {"ontonotes": "OntoNotes", "preco": "PreCo", "qbcoref": "QBCoref"}


def load_corpus(
    name_or_path: str | os.PathLike[str],
    singletons: bool | None = None,
    *,
    format: str | None = None,
    language: str | None = None,
) -> Corpus:
    """An annotated corpus from the catalogue, fetched if need be, or from a file or a folder.

    A path may end in `#conversational` or `#text` for those genres of OntoNotes, or in `#folds`
    for five rotating folds. `singletons` overrides whether clusters of one mention count.
    `format` overrides recognition, and `language` detection.
    """
    corpus = read_corpus(name_or_path, ReadOptions(format=format, language=language))
    refuse_gap(corpus.documents, name_or_path)
    if not corpus.private and CATALOGUE[corpus.name].check_only:
        raise CorpusError(
            f"{corpus.name} is a check of one kind of link, and no corpus to train or sweep on; "
            "run `corefsweep predict` on it, and `corefsweep score` on the result"
        )
    if not any(document.clusters for document in corpus.documents):
        raise CorpusError(
            f"{name_or_path} has no coreference annotation; give files with gold clusters, "
            "or run `corefsweep predict` on raw text"
        )
    # These documents travel to actors, which need nothing else of their files.
    documents = tuple(
        replace(one, original=None) if one.original else one for one in corpus.documents
    )
    corpus = replace(corpus, documents=documents)
    return corpus if singletons is None else replace(corpus, singletons=singletons)


def read_corpus(name_or_path: str | os.PathLike[str], options: ReadOptions) -> Corpus:
    """Read a corpus, annotated or not. An exact name wins over a path: `./litbank` is a folder."""
    if options.format:
        find_format(options.format)
    reference = os.fspath(name_or_path)
    is_name = isinstance(name_or_path, str) and reference in CATALOGUE
    if not is_name and (located := locate(reference)):
        return replace(read_own(*located, options), language=options.language)
    entry = find_entry(reference)
    return replace(entry.load(), language=entry.language)


def find_entry(reference: str) -> Sample | Published:
    """The catalogue's entry for a name. Raises CorpusError, with a hint, if there is none."""
    name = reference.strip().lower().replace("_", "-")
    if name in CATALOGUE:
        return CATALOGUE[name]
    if name in _UNDISTRIBUTED:
        raise CorpusError(f"{_UNDISTRIBUTED[name]} cannot be fetched; give the path of your copy")
    if os.sep in reference or "." in reference:
        raise CorpusError(f"the corpus {reference} does not exist; check the path")
    close = get_close_matches(name, CATALOGUE, n=1)
    hint = f"did you mean {close[0]}?" if close else "see `corefsweep corpus list`"
    raise CorpusError(f"{reference!r} is neither a corpus in the catalogue nor a path; {hint}")
