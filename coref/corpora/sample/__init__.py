"""The sample corpus: model-written and model-labelled, for demonstration and not for evidence."""

from pathlib import Path
from typing import Literal

from coref.document import Document
from coref.formats import read_files

FOLDER = Path(__file__).parent


def read_sample(domain: Literal["quiz", "dialogue"]) -> list[Document]:
    """Read one domain's documents, singletons included."""
    path = FOLDER / f"{domain}.jsonl"
    return read_files(FOLDER, [path])[path]
