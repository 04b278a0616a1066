"""`corefsweep project`: the commands that act on a labelling project without its page."""

from __future__ import annotations

import json
import logging
import sys
import textwrap
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, Parameter

from coref.errors import AnswerError, ModelError, SettingsError
from coref.threads import use_one_thread
from sweeps.cli.flags.inputs import ProjectFolder
from sweeps.cli.flags.project_argument import Use, best_model, find_own_code, opened
from sweeps.cli.labelling.label import discard, label
from sweeps.outputs import check_output, write_output

if TYPE_CHECKING:
    from coref.annotation.project import Project
    from coref.annotation.tasks import Task

logger = logging.getLogger(__name__)

app = App(
    name="project",
    help="See how a labelling project stands, exchange its batches, and export what it made.\n\n"
    "Example: `corefsweep project status notes-labels`",
)
app.command(label)
app.command(discard)


@app.command
def status(
    project: ProjectFolder, /, *, as_json: Annotated[bool, Parameter(name="--json")] = False
) -> None:
    """Say which model to use, and show the budget, the F1 on held-out passages, and who did what.

    Example: `corefsweep project status notes-labels`

    Parameters
    ----------
    as_json
        Print JSON, with scores as fractions.
    """
    from coref.annotation.backlog import Backlog
    from sweeps.annotation.status import status

    labelling = opened(project)
    backlog = Backlog(labelling.progress())
    if not (backlog.claims or backlog.is_closed or any(backlog.open_tasks())):
        use_one_thread()  # A cycle is complete, so its model is due.
        find_own_code(labelling)
        labelling.advance()
    found = status(labelling)
    print(json.dumps(found, indent=2) if as_json else _described(found))


@app.command
def batch(
    project: ProjectFolder,
    /,
    *,
    annotator: str = "",
    most: int | None = None,
    review: bool = False,
    to: Literal["json", "brat", "webanno"] = "json",
    output: Path | None = None,
) -> None:
    """Write the open tasks. If there are none, fine-tune and choose the next.

    Example: `corefsweep project batch notes-labels > batch.jsonl`

    Parameters
    ----------
    annotator
        Whom they are for. Nobody else is then given them, for two weeks. `model:NAME` is a program,
        which gets the held-out passages and 50 others, outside the budget.
    most
        No more tasks than this. For `model:NAME`, this many more besides the held-out ones.
    review
        Give model-labelled passages, first those that the project's model disputes most.
    to
        JSON lines, or a folder with a document for each task.
    output
        By default, standard output.
    """
    from coref.annotation.exchange.lines import batch_lines, json_lines
    from coref.annotation.exchange.sheets import sheets
    from coref.annotation.project import annotator_name
    from sweeps.cli.flags.written import check_destination, write_to

    if most is not None and most < 1:
        raise SettingsError(f"--most must be at least 1, not {most}")
    _check_outside(project, output)
    if to != "json" and (output is None or (output.suffix and not output.is_dir())):
        raise SettingsError(f"{to} has files for each task; give a folder as --output")
    check_destination("jsonlines" if to == "json" else to, output)
    name, labelling = annotator_name(annotator), opened(project, "auto")
    find_own_code(labelling)
    tasks = _tasks(labelling, name, most, review)
    if to == "json":
        write_output(output, json_lines(batch_lines(labelling, tasks, name)))
    elif tasks:
        write_to(list(sheets(labelling, tasks)), to, output)


def _tasks(project: Project, name: str, most: int | None, review: bool) -> list[Task]:
    """The tasks of `batch`. If there are none, it logs why."""
    from coref.annotation.backlog import Backlog
    from coref.annotation.model_labelling import PASSAGES, open_to_model, to_review
    from coref.annotation.project import FILE_SECONDS
    from coref.annotation.tasks import is_model

    if is_model(name) and review:
        raise SettingsError("--review is for people, and this annotator is a model")
    backlog = Backlog(project.advance("" if is_model(name) else name))
    if is_model(name):
        done = sum(t.kind != "held-out" for t in backlog.progress.ledger.by_models.get(name, ()))
        if not (tasks := open_to_model(project, name, done + most if most else PASSAGES)):
            logger.info("%s has answered %d passages; --most gives more, if any", name, done)
        return tasks
    if review and not backlog.progress.model_labelled:
        logger.info("no model-labelled passage is left to review")
        return []
    order = to_review(project) if review else []
    free = backlog.reviews(name, order) if review else backlog.open_tasks()
    tasks = project.take(name, most, FILE_SECONDS, order) if name else list(islice(free, most))
    if not tasks and backlog.claims:
        logger.info("all that is left is in other annotators' hands; see `project status`")
    elif not tasks:
        logger.info("the budget is spent, or there is nothing left to ask")
    return tasks


@app.command
def answers(
    project: Path,
    file: Path,
    /,
    *,
    annotator: str = "",
    replace: bool = False,
    all_done: bool = False,
    documents: bool = False,
) -> None:
    """Store answers from JSON lines, brat or WebAnno TSV: all of them, or none.

    Example: `corefsweep project answers notes-labels answers.jsonl`

    Parameters
    ----------
    file
        Or a folder. Tasks that it leaves unanswered stay open.
    annotator
        Who gave them, unless the file says. `model:NAME` stores them as model-labelled.
    replace
        Let them change earlier answers.
    all_done
        Take every brat or WebAnno document as finished, even if its word DONE is not marked.
        A held-out passage with no mention still needs that mark.
    documents
        The file is a corpus, in any format, of the project's documents labelled in full.
    """
    from coref.annotation.backlog import Backlog
    from coref.annotation.entities import contradictions
    from coref.annotation.exchange.documents import read_documents
    from coref.annotation.exchange.importing import store
    from coref.annotation.exchange.lines import read_lines
    from coref.annotation.exchange.sheets import is_sheet, read_sheets
    from coref.annotation.project import annotator_name
    from coref.annotation.tasks import is_model

    name, labelling = annotator_name(annotator), opened(project)
    if documents and not name:
        raise SettingsError("say who labelled them: --annotator NAME, or model:NAME for a program")
    if documents:
        delivery, notes = read_documents(labelling, file, name)
        hint = "its documents are held out, or were labelled in another form"
        for note in notes.items():
            logger.warning("%s: %d", *note)
    elif file.is_dir() or is_sheet(file):
        delivery = read_sheets(labelling, file, name, all_done)
        hint = "mark the word DONE in each finished document"
        hint += "" if all_done else ", or give --all-done"
    else:
        delivery, hint = read_lines(labelling, file, name), "add `answer` to a batch's lines"
    if not delivery.given and not delivery.faults:
        raise AnswerError(f"{file} holds no answers; {hint}")
    new = store(labelling, delivery, replace)
    backlog = Backlog(labelling.progress())
    left = backlog.left_in_batch() + sum(bool(holder) for _, holder in backlog.claims)
    print(
        f"stored {new} answers, and had {len(delivery.given) - new} already; "
        f"{left} are left in this batch"
    )
    if unusable := sum(is_model(x.annotator) and x.reply.answer == "skip" for x in delivery.given):
        logger.warning("a model's skips and unusable texts, which are not trained on: %d", unusable)
    if found := contradictions(backlog.progress):
        logger.warning("contradictions among the answers, which the page lists: %d", len(found))
    if delivery.unanswered:
        logger.info("tasks that came back unanswered, and stay open: %d", delivery.unanswered)


@app.command
def release(project: ProjectFolder, /, *, annotator: str) -> None:
    """Take back the tasks that someone holds, so that others may be given them.

    Example: `corefsweep project release notes-labels --annotator ann`

    Parameters
    ----------
    annotator
        Who holds them.
    """
    from coref.annotation.project import annotator_name

    print(f"released {opened(project).release(annotator_name(annotator))} tasks")


@app.command
def labels(project: ProjectFolder, /, *, every_annotator: bool = False) -> None:
    """Write the answers that count as JSON lines, with word and character offsets.

    Example: `corefsweep project labels notes-labels > labels.jsonl`

    Parameters
    ----------
    every_annotator
        Write each annotator's own answers instead, as they were before any was settled.
    """
    from coref.annotation.exchange.lines import json_lines, label_lines

    sys.stdout.write(json_lines(label_lines(opened(project), every_annotator)))


@app.command
def export(
    project: ProjectFolder,
    /,
    *,
    to: str = "jsonlines",
    output: Path | None = None,
    part: Literal["all", "training", "held-out"] = "all",
    model_labelled: bool = False,
) -> None:
    """Write the confirmed passages as a corpus, for `al`, `train` or another tool.

    Example: `corefsweep project export notes-labels --output corpus.jsonl`

    Parameters
    ----------
    to
        The format, such as jsonlines, conll, conllu, brat or webanno.
    output
        A file, or a folder for brat and webanno. By default, standard output.
    part
        Only the passages that train, or only the held-out ones.
    model_labelled
        Include a model's passages that nobody has reviewed. Score no model on such a corpus.
    """
    from coref.annotation.exchange.exporting import confirmed_passages, links_left_out
    from sweeps.cli.flags.written import check_destination, write_to

    labelling = opened(project)
    _check_outside(project, output)
    check_destination(to, output, labelling.manifest.source)
    progress = labelling.progress()
    if progress.model_labelled and not model_labelled and part != "held-out":
        unreviewed = len(progress.model_labelled)
        logger.warning("passages left out without --model-labelled: %d", unreviewed)
    if not (documents := confirmed_passages(project, part, model_labelled)):
        raise AnswerError(
            f"{project} has no such passages with links; `project labels` writes its other answers"
        )
    progress = progress if model_labelled else progress.by_people
    if left_out := sum(task.kind in ("span", "mentions") for task in progress.counted):
        logger.warning("answers left out, being of single spans or with no links: %d", left_out)
    if links := links_left_out(progress, part):
        logger.warning(
            "links left out, as they reach outside their run of confirmed passages: %d. "
            "`project labels` has them all",
            links,
        )
    write_to(documents, to, output)


@app.command
def model(
    project: ProjectFolder, /, *, output: Path, use: Use = None, device: str = "auto"
) -> None:
    """Save the model that does best on the held-out passages, for `corefsweep predict --model`.

    It is the source model, or that adapted to the labels so far by `head` or by `encoder`.

    Example: `corefsweep project model notes-labels --output adapted.safetensors`

    Parameters
    ----------
    output
        The safetensors file to write.
    device
        Where the models are fine-tuned: `cpu`, `cuda` or `auto`.
    """
    from coref.models.store import read_model

    check_output(output)
    _check_outside(project, output)
    try:
        if output.exists() and output.stat().st_size:
            read_model(output.absolute())
    except ModelError:
        raise SettingsError(f"--output {output} exists, and is not a model; name another") from None
    saved, description = best_model(project, device, use)
    write_output(output, saved.content)
    print(f"saved {output}: {description}")


def _check_outside(project: Path, output: Path | None) -> None:
    if output and output.resolve().is_relative_to(project.resolve()):
        raise SettingsError("--output must lie outside the project's folder")


def _described(found: dict[str, Any]) -> str:
    """A project's status as text."""
    from analysis.names import NO_VALUE, points
    from sweeps.terminal import columns

    titles = {"plan": "Plan", "budget": "Spent", "f1": "Accuracy", "stopping": "Go on?"}
    facts = {titles.get(key, key.title()): text for key, text in found["says"].items()}
    if found["contradictions"]:
        facts["To check"] = (
            f"{found['contradictions']} answers contradict others; the page has them"
        )
    parts = [
        "\n".join(
            textwrap.fill(text, 100, initial_indent=f"{title:11}", subsequent_indent=" " * 11)
            for title, text in facts.items()
        )
    ]
    if measured := found["held_out"]:
        rows = [(p["labels"], f"{p['hours']:.2f}", points(p["f1"])) for p in measured["curve"]]
        parts.append(columns([("Labels", "hours", "F1"), *rows], left=0))
    people = [
        (
            *(each["name"] or "(unnamed)", each["answers"], each["labels"]),
            f"{each['timed_hours']:.2f}",
            f"{each['label_seconds']:.1f}" if each["label_seconds"] else NO_VALUE,
            each["holding"],
        )
        for each in found["annotators"]
    ]
    if people:
        heading = ("Annotator", "answers", "labels", "timed hours", "s a label", "holding")
        parts.append(columns([heading, *people]))
    if found["finished"] or (measured and measured["stopped_paying"]):
        steps = (f"{step['says']}\n  {step['command']}".rstrip() for step in found["next"])
        parts.append("\n".join(steps))
    return "\n\n".join(parts)
