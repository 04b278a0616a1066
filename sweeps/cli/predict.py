"""`corefsweep predict`."""

import sys
from pathlib import Path
from typing import Literal

from coref.document import Document
from coref.errors import SettingsError
from coref.formats import write_documents
from coref.storage import atomic_path


def predict(
    source: str,
    /,
    *,
    model: str = "default",
    to: Literal["jsonlines", "conll", "conllu"] = "jsonlines",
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

    if output and (output.is_dir() or output.resolve() == Path(source).resolve()):
        raise SettingsError(f"--output {output} is a folder or the input; give a new file name")
    saved, texts = read_model(model), load_texts(source)
    import torch

    torch.set_num_threads(1)  # The thread count changes rounding, and features are cached.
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
    if output is None:
        sys.stdout.write(written)
        return
    try:
        with atomic_path(output) as temporary:
            temporary.write_text(written, encoding="utf-8")
    except OSError as error:
        raise SettingsError(f"cannot write {output}: {error.strerror}") from error
