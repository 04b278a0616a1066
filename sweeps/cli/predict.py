"""`corefsweep predict`."""

import sys
from dataclasses import replace
from pathlib import Path

from coref.threads import use_one_thread
from sweeps.cli.inputs import Format, Language, TextColumn
from sweeps.cli.written import BRACKETS, check_destination, write_to


def predict(
    source: str,
    /,
    *,
    model: str | None = None,
    to: str | None = None,
    output: Path | None = None,
    format: Format = None,
    language: Language = None,
    text_column: TextColumn = None,
    no_singletons: bool = False,
    device: str = "auto",
) -> None:
    """Find the coreference clusters of raw text or of a corpus.

    Parameters
    ----------
    source
        A text file, a corpus file, a folder of either, or a catalogue name.
    model
        A name from `corefsweep models`, or a file that `corefsweep train` wrote. By default
        `general` for English, and `multilingual` for any other language.
    to
        `jsonlines`, `conll`, `conllu`, `brat` or `webanno`; or, to read the clusters in their
        text, `html` or `text`. By default `text` on a terminal, and otherwise `jsonlines`, which
        for raw text also has character offsets.
    output
        The file to write, in place of standard output. For brat and WebAnno, a new folder.
    no_singletons
        Leave out clusters of one mention.
    device
        `cpu`, `cuda` or `auto`.
    """
    from coref.corpora.unlabelled import stream_unlabelled
    from coref.models.routing import route
    from coref.models.store import read_model

    to = to or (BRACKETS if output is None and sys.stdout.isatty() else "jsonlines")
    check_destination(to, output, source, *filter(None, [model]))
    given = list(stream_unlabelled(source, format, language, text_column))
    saved = read_model(route(given, language, model).model)
    use_one_thread()
    predicted = saved.load(device).predict([document.text for document in given])
    documents = [
        replace(document, clusters=clusters)
        for document, clusters in zip(given, predicted, strict=True)
    ]
    if no_singletons:
        documents = [document.without_singletons() for document in documents]
    write_to(documents, to, output)
