"""`corefsweep predict`."""

from pathlib import Path

from coref.document import Document
from coref.formats import write_documents
from coref.formats.writing import Format
from coref.threads import use_one_thread
from sweeps.outputs import check_output, write_output


def predict(
    source: str,
    /,
    *,
    model: str = "default",
    to: Format = "jsonlines",
    output: Path | None = None,
    no_singletons: bool = False,
    device: str = "auto",
) -> None:
    """Find the coreference clusters of raw text or of a corpus.

    Parameters
    ----------
    source
        A text file, a corpus file, a folder of either, or a catalogue name.
    model
        `default`, `default-c2f`, or a file that `corefsweep train` wrote.
    to
        The output's format. For raw text, jsonlines also has character offsets.
    output
        The file to write, in place of standard output.
    no_singletons
        Leave out clusters of one mention.
    device
        `cpu`, `cuda` or `auto`.
    """
    from coref.corpora.unlabelled import load_texts
    from coref.formats.raw import write_raw_jsonlines
    from coref.models.store import read_model

    check_output(output, source, model)
    saved, texts = read_model(model), load_texts(source)
    use_one_thread()
    documents = [
        Document(text.id, text.sentences, text.speakers, clusters)
        for text, clusters in zip(texts, saved.load(device).predict(texts), strict=True)
    ]
    if no_singletons:
        documents = [document.without_singletons() for document in documents]
    if to == "jsonlines":
        written = write_raw_jsonlines(documents, texts)
    else:
        written = write_documents(documents, to)
    write_output(output, written)
