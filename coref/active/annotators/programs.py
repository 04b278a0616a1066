"""Gets the clusters of some texts from a file, a function or an endpoint. Imports no torch."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from coref.active.annotators.chat import Chat
from coref.active.annotators.names import Program
from coref.active.questions import PassageQuestion
from coref.cache import cache_folder, checksummed_path, is_intact
from coref.corpora.pairing import clusters_by_text
from coref.document import Cluster, Document, Span, Text
from coref.errors import AnnotatorError, CorpusError
from coref.formats import read_documents
from coref.parameters import checked_parameters, import_function
from coref.storage import digest

Clusters = tuple[Cluster, ...]
_CLUSTERS = TypeAdapter(Clusters)


class Predictions(NamedTuple):
    """A program's clusters for each of some texts."""

    clusters: list[Clusters]
    unanswered: tuple[tuple[int, int, int], ...] = ()
    """The passages for which an endpoint's reply was unusable: (text, first word, last word)."""


def predictions_of(
    program: Program, texts: Sequence[Text], guidelines: str, version: str | None = None
) -> Predictions:
    """Have a program resolve the texts. Only an endpoint reads the `guidelines`.

    An endpoint's answers are cached, and so are a function's if `version` identifies its code.
    """
    if program.kind == "endpoint":
        return _of_endpoint(program, texts, guidelines)
    if program.kind == "function":
        return Predictions(_of_function(program, texts, version))
    return of_file(program, read_predictions(program), texts)


def read_predictions(program: Program) -> list[Document]:
    """The documents of a file or a folder of predictions, in any format."""
    documents = read_documents(Path(program.place).expanduser(), predicted=True)
    if not any(document.clusters for document in documents):
        raise CorpusError(f"{program.place} has no mentions; give a system's output, not its input")
    return documents


def of_file(program: Program, predicted: Sequence[Document], texts: Sequence[Text]) -> Predictions:
    """Find each text among a file's documents. Raises `CorpusError` if any is missing."""
    found = clusters_by_text(texts, predicted)
    if missing := [text.id for text, own in zip(texts, found, strict=True) if own is None]:
        raise CorpusError(
            f"{program.place} has no predictions for {len(missing):,} of the {len(texts):,} "
            f"documents, such as {missing[0]!r}. Documents are matched by their text; "
            "`corefsweep corpus convert` writes those to predict on"
        )
    return Predictions([own or () for own in found])


def load_function(program: Program) -> Callable[[list[Text]], object]:
    """Import a function, and give it its parameters. Raises if either is amiss."""
    function = import_function("function", program.place, AnnotatorError)
    return partial(function, **checked_parameters(program.place, function, 1, program.parameters))


def _of_function(program: Program, texts: Sequence[Text], version: str | None) -> list[Clusters]:
    folder = cache_folder() / "answers"
    paths = {
        text: folder / f"{digest(program.name, version, text.text_hash)}.json" for text in texts
    }
    known = {
        text: _CLUSTERS.validate_json(path.read_bytes())
        for text, path in paths.items()
        if version and is_intact(path)
    }
    if new := [text for text in paths if text not in known]:
        returned = load_function(program)(new)
        try:
            for text, own in zip(new, returned, strict=True):  # type: ignore[call-overload]
                known[text] = Document("", text.sentences, clusters=own).clusters
        except (CorpusError, TypeError, ValueError) as error:
            cause = error if isinstance(error, CorpusError) else type(error).__name__
            raise AnnotatorError(
                f"{program.place} must return the clusters of each text, as lists of (start, end) "
                f"in words with the end included: {cause}"
            ) from error
    for text in new if version else ():
        with checksummed_path(paths[text]) as temporary:
            temporary.write_bytes(_CLUSTERS.dump_json(known[text]))
    return [known[text] for text in texts]


def _of_endpoint(program: Program, texts: Sequence[Text], guidelines: str) -> Predictions:
    """Ask passage by passage. An entity goes on where a reply links to an earlier one's mention."""
    settings, folder = program.endpoint, cache_folder() / "answers"
    limits = settings.max_tokens, settings.reply_tokens
    chat = Chat(program.place, settings.model, guidelines, folder, (), *limits)
    clusters: list[Clusters] = []
    unanswered, problems, answered = [], [], False
    for number, text in enumerate(texts):
        entities: list[list[Span]] = []
        for passage in PassageQuestion().cut(text):
            if (reply := chat.mark(text, passage)).problem:
                unanswered.append((number, *passage))
                problems.append(reply.problem)
            answered |= not reply.problem
            for cluster in reply.clusters:
                if (entity := next((own for own in entities if cluster[0] in own), None)) is None:
                    entities.append(entity := [])
                entity += [span for span in cluster if span[0] >= passage[0]]
        clusters.append(tuple(map(tuple, entities)))
    if problems and not answered:
        raise AnnotatorError(
            f"no reply of {settings.model} can be used. In the first, {problems[0]}"
        )
    return Predictions(clusters, tuple(unanswered))
