"""`corefsweep predict`: find the clusters of documents."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from coref.document import Document
from coref.errors import SettingsError
from coref.threads import use_one_thread
from sweeps.cli.flags.inputs import Format, Language, TextColumn
from sweeps.cli.flags.model_argument import model_file
from sweeps.cli.flags.written import BRACKETS, check_destination, write_to
from sweeps.outputs import write_output

if TYPE_CHECKING:
    from coref.inference.resolver import Resolver
    from coref.models.confidence import Link

RESOLVED, JSON_LINES, STANDARD_INPUT = "resolved", "jsonlines", "-"
PROGRESS_SECONDS = 10

Found = Iterable[tuple[Document, Sequence["Link"]]]

logger = logging.getLogger(__name__)


def predict(
    *sources: Annotated[str, Parameter(allow_leading_hyphen=True)],
    model: str | None = None,
    to: str | None = None,
    output: Path | None = None,
    format: Format = None,
    language: Language = None,
    text_column: TextColumn = None,
    no_singletons: bool = False,
    min_confidence: float = 0.5,
    threads: int | None = None,
    device: str = "auto",
) -> None:
    """Find the coreference clusters of raw text, of a table's rows or of a corpus.

    Parameters
    ----------
    sources
        Text files, tables, corpus files, folders of them or catalogue names. `-` is standard input.
    model
        A name from `corefsweep models`, a model's file, a labelling project's folder, or an MLflow
        address such as `models:/notes/1`. By default `general` for each English text, and
        `multilingual` for any other.
    to
        `jsonlines`, `conll`, `conllu`, `brat` or `webanno`; `html` or `text`, to read the clusters
        in their text; or `resolved`, for the text with names in place of pronouns. By default
        `text` on a terminal, and otherwise `jsonlines`.
    output
        The file to write, in place of standard output. For brat and WebAnno, a new folder.
    no_singletons
        Leave out clusters of one mention.
    min_confidence
        For `resolved`: a pronoun whose link is less sure than this stays as it is.
    threads
        By default, one for each core.
    device
        `cpu`, `cuda` or `auto`.
    """
    from joblib import cpu_count

    import coref
    from coref.corpora.unlabelled import text_of

    to = to or (BRACKETS if output is None and sys.stdout.isatty() else JSON_LINES)
    _check(sources, min_confidence, threads)
    check_destination(JSON_LINES if to == RESOLVED else to, output, *sources, model or "")
    documents, read = tee(_documents(sources, format, language, text_column))
    next(copy(read), None)  # A file that cannot be read must not wait for the model to load.
    use_one_thread()
    resolver = coref.load(model_file(model, device), device, language=language)
    links = (own for _, own in resolver.links(map(text_of, read), threads or cpu_count()))
    found = with_progress(zip(documents, links, strict=True))
    if to == RESOLVED:
        write_output(output, _resolved(resolver, found, sources, min_confidence))
    elif to == JSON_LINES:
        write_output(output, (_json_line(*each, no_singletons) for each in found))
    else:
        write_to([clustered(*each, no_singletons) for each in found], to, output)


def _check(sources: Sequence[str], min_confidence: float, threads: int | None) -> None:
    from coref.corpora.loading import find_entry
    from coref.corpora.own import locate

    if not sources:
        raise SettingsError("name a file or a folder to read, or `-` for standard input")
    if flag := next((each for each in sources if each.startswith("--")), None):
        raise SettingsError(f"predict has no option {flag}; see `corefsweep predict --help`")
    for source in sources:
        if source != STANDARD_INPUT and not locate(source):
            find_entry(source)
    if not 0 <= min_confidence <= 1:
        raise SettingsError(f"--min-confidence is from 0 to 1, not {min_confidence}")
    if threads is not None and threads < 1:
        raise SettingsError(f"--threads is at least 1, not {threads}")


def _documents(sources: Sequence[str], *options: str | None) -> Iterator[Document]:
    """The sources' documents. An id that an earlier source also had is prefixed with its path."""
    from coref.corpora.unlabelled import stream_unlabelled

    owners: dict[str, int] = {}
    for number, source in enumerate(sources):
        if source == STANDARD_INPUT:
            documents = stream_unlabelled(sys.stdin.buffer.read(), *options)
        else:
            documents = stream_unlabelled(source, *options)
        for document in documents:
            if sources[1:] and owners.setdefault(document.id, number) != number:
                is_file = document.id == Path(source).name
                yield replace(document, id=source if is_file else f"{source}/{document.id}")
            else:
                yield document


def with_progress(found: Found) -> Found:
    """Pass the documents on, and log how many there have been every few seconds."""
    started = reported = time.monotonic()
    words = 0
    for count, (document, links) in enumerate(found, 1):
        yield document, links
        words += len(document.words)
        if (now := time.monotonic()) - reported > PROGRESS_SECONDS:
            speed = words / (now - started)
            logger.info("documents resolved: %s, at %.0f words a second", f"{count:,}", speed)
            reported = now


def clustered(document: Document, links: Sequence[Link], no_singletons: bool) -> Document:
    """The document with the clusters that its links form."""
    from coref.models.model import gather_clusters

    clusters = gather_clusters([k.span for k in links], [k.antecedent for k in links])
    document = replace(document, clusters=clusters)
    return document.without_singletons() if no_singletons else document


def _json_line(document: Document, links: Sequence[Link], no_singletons: bool) -> str:
    from coref.formats.annotated.jsonlines import json_line, jsonlines_record
    from coref.models.confidence import confidence

    document = clustered(document, links, no_singletons)
    of_span = {link.span: confidence(link, links) for link in links}
    confidences = [[of_span[span] for span in cluster] for cluster in document.clusters]
    return json_line(jsonlines_record(document) | {"cluster_confidences": confidences}) + "\n"


def _resolved(
    resolver: Resolver, found: Found, sources: Sequence[str], min_confidence: float
) -> Iterator[str]:
    """The text itself for one plain file. Otherwise, JSON with each document's id, a line each."""
    from coref.corpora.unlabelled import text_of
    from coref.formats import as_raw
    from coref.formats.annotated.jsonlines import json_line

    for document, links in found:
        text = resolver.resolution(as_raw(text_of(document)), links).resolved(min_confidence)
        if len(sources) == 1 and document.id in (Path(sources[0]).name, "stdin"):
            yield text if text.endswith("\n") else f"{text}\n"
        else:
            yield json_line({"id": document.id, "text": text}) + "\n"
