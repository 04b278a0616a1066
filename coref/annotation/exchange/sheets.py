"""Tasks as documents for brat or INCEpTION, and the answers that come back in them.

A sheet is the earlier text, a line that names the task, and the task's own sentences. Those tools
cannot say that a document is done, so the annotator marks a word of that line. A sheet is matched
to the project's text by its characters other than blanks, however the tool divided it into words.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import get_args

from coref.annotation.backlog import Backlog
from coref.annotation.exchange.importing import Delivery, FileReply
from coref.annotation.exchange.lines import shown_words, word_span
from coref.annotation.hints import proposals
from coref.annotation.project import Project, annotator_name
from coref.annotation.tasks import PassageReply, Reply, SpanReply, Task, TaskKind, links_of
from coref.document import Cluster, Document, Span, reading_key
from coref.errors import AnswerError, CorpusError
from coref.formats import RawText, Repairs, Stretch, list_files, read_files, written_text
from coref.formats.annotated.brat import text_of
from coref.formats.language import ENGLISH

_REQUESTS = {
    "span": "Below, delete the marked span if it is no mention, or else link it to its antecedent.",
    "passage": "Below, mark and link every mention.",
    "held-out": "Below, mark and link every mention.",
    "mentions": "Below, mark every mention.",
}
_HEADING = re.compile(
    rf"=====TASK({'|'.join(get_args(TaskKind))})-(\d+)-(\d+)-(\d+):.*?(DONE)or(SKIP)====="
)


def sheets(project: Project, tasks: Iterable[Task]) -> Iterator[Document]:
    """Yield a document for each task, with the model's proposals as its clusters."""
    progress = project.progress()
    for task in tasks:
        clusters: Sequence[Cluster] = [(task.span,)]
        if task.kind != "span":
            clusters = proposals(project.assistant, progress, task)
        words = shown_words(progress, task, [cluster[0] for cluster in clusters])
        yield _sheet(project.raw(task.document), task, words, clusters)


def read_sheets(project: Project, path: Path, annotator: str, all_done: bool = False) -> Delivery:
    """Read a sheet, or a folder of them. With `all_done`, one needs no mark on its word DONE.

    With no `annotator`, a sheet is from the user who exported it, or who holds its task.
    """
    delivery, holders = Delivery(), dict(Backlog(project.progress()).claims)
    files = list_files(path, Repairs()) if path.is_dir() else [path]
    for position, file in enumerate(f for f in files if is_sheet(f)):
        try:
            if file.suffix.lower() == ".ann" and not text_of(file):
                raise AnswerError("its .txt file must lie beside it")
            # Any language's rules will do, since a sheet is matched by its characters.
            for document in read_files(file.parent, [file], ENGLISH).get(file, ()):
                if reply := _reply(project, document, all_done):
                    name = annotator or _exported_for(file) or holders.get(reply.task)
                    name = name or _author(project, reply)
                    delivery.given.append(FileReply(position, str(file), reply, name))
                else:
                    delivery.unanswered += 1
        except AnswerError as error:
            delivery.faults.append((position, f"{file}: {error}"))
        except CorpusError as error:
            delivery.faults.append((position, str(error)))
    return delivery


def is_sheet(path: Path) -> bool:
    """Whether a file's name is that of a brat or WebAnno document that may hold answers."""
    return path.suffix.lower() in (".ann", ".tsv") and path.stem != "INITIAL_CAS"


def _exported_for(file: Path) -> str:
    """The user of a file that INCEpTION exported as annotation/DOCUMENT/USER.tsv."""
    is_export = file.suffix == ".tsv" and file.absolute().parent.parent.name == "annotation"
    return annotator_name(file.stem) if is_export else ""


def _author(project: Project, reply: Reply) -> str:
    """Who gave this very answer before, as when a folder comes back a second time."""
    given = project.progress().ledger.opinions.get(reply.task, {})
    return next((name for name, stored in given.items() if stored.reply.links == reply.links), "")


def _sheet(raw: RawText, task: Task, words: Span, clusters: Sequence[Cluster]) -> Document:
    name = "{3}-{0}-{1}-{2}".format(*task)
    heading = f"===== TASK {name}: {_REQUESTS[task.kind]} Then mark the word DONE or SKIP ====="
    first, last = words
    own = _own_start(raw, task)
    left, middle = (raw.characters[word - 1][1] if word else 0 for word in (first, own))
    parts = raw.source[left:middle].lstrip(), raw.source[middle : raw.characters[last][1]].lstrip()
    source = f"{parts[0]}\n\n{heading}\n\n{parts[1]}".lstrip()
    shifts = len(parts[0]) - middle, len(source) - raw.characters[last][1]

    def moved(word: int) -> Stretch:
        start, end = raw.characters[word]
        return start + shifts[word >= own], end + shifts[word >= own]

    # What lies between the words, such as a speaker's name or the heading, becomes words too.
    sentences: list[list[Stretch]] = []
    positions, place = {}, 0
    for start, stop in pairwise(s for s in raw.sentence_starts if first <= s <= last + 1):
        if start == own:
            begin = source.index(heading, place)
            place = begin + len(heading)
            sentences.append(_words_between(source, begin, place))
        sentences.append([])
        before = sum(map(len, sentences))
        for word in range(start, stop):
            sentences[-1] += _words_between(source, place, moved(word)[0])
            positions[word], place = before + len(sentences[-1]), moved(word)[1]
            sentences[-1].append(moved(word))
    sheet = RawText.of_stretches(name, source, sentences, [])
    marked = tuple(tuple((positions[a], positions[b]) for a, b in own) for own in clusters)
    return Document(name, sheet.sentences, (), marked, original=sheet)


def _own_start(raw: RawText, task: Task) -> int:
    """The first word of the sentence in which a task starts."""
    return raw.sentence_starts[bisect_right(raw.sentence_starts, task.start) - 1]


def _words_between(source: str, start: int, end: int) -> list[Stretch]:
    return [word.span() for word in re.compile(r"\S+").finditer(source, start, end)]


def _reply(project: Project, document: Document, all_done: bool) -> Reply | None:
    """What a sheet answers, or None if it is not finished."""
    sheet = written_text(document)
    solid = "".join(sheet.source.split())
    counts = list(accumulate((not c.isspace() for c in sheet.source), initial=0))
    if not (heading := [*_HEADING.finditer(solid)][-1:]):
        raise AnswerError("it has no line that names its task; was it written by `project batch`?")
    (found,) = heading
    task = Task(*map(int, found.group(2, 3, 4)), found[1])  # type: ignore[arg-type,call-arg]
    if task.document >= len(project.texts) or task.end >= len(project.raw(task.document).words):
        raise AnswerError("its task is of another project")
    raw = project.raw(task.document)
    places = [place for place, character in enumerate(raw.source) if not character.isspace()]
    own = _own_start(raw, task)
    middle = bisect_right(places, raw.characters[own - 1][1] - 1) if own else 0
    text, shift = solid[: found.start()] + solid[found.end() :], middle - found.start()
    is_whole = shift + len(text) >= bisect_right(places, raw.characters[task.end][1] - 1)
    if shift < 0 or not is_whole or not "".join(raw.source.split()).startswith(text, shift):
        raise AnswerError("its text was changed, or is of another project")
    signs, clusters = set(), []
    for cluster in document.clusters:
        spans = []
        for first, last in map(sheet.stretch, cluster):
            start, end = counts[first], counts[last]
            if start < found.end() and found.start() < end:
                signs |= {found[n] for n in (5, 6) if start < found.end(n) and found.start(n) < end}
                continue
            offset = shift - len(found[0]) * (start >= found.end())
            try:
                spans.append(word_span(raw, places[start + offset], places[end + offset - 1] + 1))
            except AnswerError:
                fault = f"the mention at the characters {first} to {last} is not of whole words"
                raise AnswerError(fault) from None
        clusters.append(sorted(spans, key=reading_key))
    if len(signs) > 1:
        raise AnswerError("both DONE and SKIP are marked")
    if not signs and not all_done:
        return None
    if task.kind == "span":
        return _of_span(task, clusters, skip="SKIP" in signs)
    if "SKIP" in signs:
        return PassageReply(task=task, answer="skip")
    links = links_of(task, clusters)
    if task.kind == "held-out" and not (signs or links):
        return None  # It went out empty, so nothing shows that anybody has read it.
    return PassageReply(task=task, answer="confirmed", links=links)


def _of_span(task: Task, clusters: list[list[Span]], skip: bool) -> SpanReply:
    """The reply about a span. It is for the marked mention that overlaps the span most."""

    def shared(span: Span) -> float:
        both = min(span[1], task.end) - max(span[0], task.start) + 1
        return both / (max(span[1], task.end) - min(span[0], task.start) + 1)

    links = dict(links_of(task._replace(start=0), clusters))
    span = max(links, key=shared, default=None)
    if skip or not span or shared(span) <= 0:
        return SpanReply(
            document=task.document, span=task.span, answer="skip" if skip else "not-mention"
        )
    return SpanReply(
        document=task.document,
        span=span,
        answer="linked" if links[span] else "first-mention",
        antecedent=links[span],
        asked=None if span == task.span else task.span,
    )
