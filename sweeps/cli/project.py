"""`corefsweep project`."""

from __future__ import annotations

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App

from coref.threads import use_one_thread
from sweeps.outputs import check_output

if TYPE_CHECKING:
    from coref.annotation.project import Project

logger = logging.getLogger(__name__)

app = App(
    name="project",
    help="Exchange a labelling project's batches and answers, and export its labels and model.\n\n"
    "Example: `corefsweep project model notes-labels --output adapted.safetensors`",
)


@app.command
def batch(project: Path, /) -> None:
    """Write the open questions as JSON lines. If there are none, fine-tune and choose the next.

    Example: `corefsweep project batch notes-labels > batch.jsonl`
    """
    from coref.annotation.exchange import batch_lines, json_lines

    labelling = opened(project, "auto")
    find_own_code(labelling)
    lines = json_lines(batch_lines(labelling))
    sys.stdout.write(lines)
    if not lines:
        logger.info("the budget is spent, or there is nothing left to ask")


@app.command
def answers(project: Path, file: Path, /) -> None:
    """Store answers from JSON lines: all of them, or none.

    Example: `corefsweep project answers notes-labels answers.jsonl`
    """
    from coref.annotation.exchange import import_answers

    labelling = opened(project)
    new, known = import_answers(labelling, file)
    left = labelling.progress().left_in_batch
    print(f"stored {new} answers, and had {known} already; {left} are left in this batch")


@app.command
def labels(project: Path, /) -> None:
    """Write every answer so far as JSON lines, with word and character offsets.

    Example: `corefsweep project labels notes-labels > labels.jsonl`
    """
    from coref.annotation.exchange import json_lines, label_lines

    sys.stdout.write(json_lines(label_lines(opened(project))))


@app.command
def model(project: Path, /, *, output: Path) -> None:
    """Save the model, adapted to every label so far, for `corefsweep predict --model`.

    Example: `corefsweep project model notes-labels --output adapted.safetensors`
    """
    from coref.errors import SettingsError

    check_output(output)
    if output.resolve().parent == project.resolve():
        raise SettingsError("--output must lie outside the project's folder")
    labelling = opened(project, "auto")
    find_own_code(labelling, strategy=False)
    labelling.save_model(output)
    print(f"saved {output}")


def find_own_code(project: Project, *, strategy: bool = True) -> None:
    """As in a sweep, a strategy or recipe `module:name` may lie in the working folder."""
    from sweeps.planning.plug_ins import find_plug_ins

    settings = project.manifest.settings
    find_plug_ins([settings.strategy] if strategy else [], [settings.fine_tuning], [Path.cwd()])


def opened(
    folder: Path,
    device: str | None = None,
    source: str | None = None,
    *,
    refuse_changes: bool = False,
) -> Project:
    """`device` is given by commands that run the model."""
    from analysis.names import listed
    from coref.annotation.events import ProjectError
    from coref.annotation.project import Project

    project = Project(folder, device or "cpu")
    if changed := project.changed_sources(source):
        problem = f"{listed(changed, 5)} changed or went missing after being labelled"
        if refuse_changes:
            raise ProjectError(
                f"{problem}. Restore the files, or give --ignore-changes to go on with the "
                "project's own copy"
            )
        logger.warning("%s; offsets refer to the project's own copy, in texts.jsonl", problem)
    if device:
        use_one_thread()
    return project
