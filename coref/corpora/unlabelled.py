"""Texts to run a model on: a corpus, annotated or not, or else raw text files."""

from pathlib import Path

from coref.corpora.loading import read_corpus
from coref.document import Text
from coref.errors import CorpusError
from coref.formats import UnknownFormatError
from coref.formats.folders import list_files
from coref.formats.input_file import InputFile, Repairs
from coref.formats.raw import RawText, tokenise
from coref.formats.text import read_text


def load_texts(name_or_path: str) -> list[Text]:
    """Each raw file is one document, named by its path below the folder or by its own name."""
    try:
        return [document.text for document in read_corpus(name_or_path).documents]
    except UnknownFormatError:
        root, repairs = Path(name_or_path).expanduser(), Repairs()
    texts: list[Text] = []
    for file in list_files(root, repairs) if root.is_dir() else [root]:
        text = _read_raw(
            InputFile(file, repairs), file.relative_to(root if root.is_dir() else root.parent)
        )
        if text.words:
            texts.append(text)
        else:
            repairs.add("files skipped, as they have no words", str(file))
    if not texts:
        raise CorpusError(f"{root} holds no text")
    repairs.warn()
    return texts


def _read_raw(file: InputFile, name: Path) -> RawText:
    text = tokenise(name.as_posix(), read_text(file.path))
    file.check_length(1, len(text.words))
    return text
