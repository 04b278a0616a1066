"""Whole documents of a project that were labelled elsewhere, as replies for their passages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

from coref.annotation.exchange.importing import Delivery, FileReply
from coref.annotation.progress import Progress
from coref.annotation.project import Project
from coref.annotation.tasks import PassageReply, Task, links_of
from coref.corpora import load_corpus
from coref.corpora.pairing import Places, in_other_words
from coref.formats import RawText

_WIDENED = "mentions that were widened to whole words"
_DROPPED = "mentions left out, as they hold no word or the same words as another"
_KEPT = "passages left out, as their text is held out or was labelled in another form"


def read_documents(project: Project, path: Path, annotator: str) -> tuple[Delivery, Counter[str]]:
    """Read a corpus in any format, and count what could not be taken as it is.

    A document is matched to the project's by its characters other than blanks, so its name and its
    division into words may differ.
    """
    progress, delivery, notes = project.progress(), Delivery(is_unasked=True), Counter[str]()
    known: dict[str, dict[int, Places]] = {}
    for number in range(len(project.texts)):
        for characters, places in _forms(project.raw(number)):
            known.setdefault(characters, {})[number] = places
    for position, document in enumerate(load_corpus(str(path)).documents):
        place, (characters, own) = f"{path}, document {document.id}", _of_words(document.words)
        if not (matches := known.get(characters)):
            fault = "the project has no such text; `annotate --probe` takes labels of other texts"
            delivery.faults.append((position, f"{place}: {fault}"))
            continue
        named = (number for number in matches if project.texts[number].id == document.id)
        number = next(named, next(iter(matches)))
        clusters, widened, dropped = in_other_words(document.clusters, own, matches[number])
        notes.update({_WIDENED: widened, _DROPPED: dropped})
        for task in _tasks(progress, number, notes):
            first = task.start if task.kind == "held-out" else 0
            seen = ([span for span in own if first <= span[0] <= task.end] for own in clusters)
            links = links_of(task, seen)
            reply = PassageReply(task=task, answer="confirmed", links=links, searched_from=first)
            delivery.given.append(FileReply(position, place, reply, annotator))
    return delivery, +notes


def _tasks(progress: Progress, document: int, notes: Counter[str]) -> Iterator[Task]:
    """Yield the document's passages that are set aside for measuring, or that may train."""
    held_out = [task for task in progress.reserved if task.document == document]
    yield from held_out
    for task in progress.passages_of(document, "passage"):
        if task in progress.counted or not progress.is_closed(task):
            yield task
        elif task._replace(kind="held-out") not in held_out:
            notes[_KEPT] += 1


def _forms(raw: RawText) -> Iterator[tuple[str, Places]]:
    """Yield a text's words alone, and then with what lies between them, such as speakers' names."""
    yield _of_words(raw.words)
    counts = list(accumulate((not character.isspace() for character in raw.source), initial=0))
    yield "".join(raw.source.split()), [(counts[a], counts[b]) for a, b in raw.characters]


def _of_words(words: Sequence[str]) -> tuple[str, Places]:
    solid = ["".join(word.split()) for word in words]
    edges = list(accumulate(map(len, solid), initial=0))
    return "".join(solid), list(pairwise(edges))
