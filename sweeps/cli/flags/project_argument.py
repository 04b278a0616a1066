"""Opens the labelling project whose folder a command was given."""

from __future__ import annotations

import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from coref.errors import SettingsError
from coref.threads import use_one_thread

if TYPE_CHECKING:
    from coref.annotation.project import Project
    from coref.models.store import SavedModel

logger = logging.getLogger(__name__)

Use = Annotated[
    str | None,
    Parameter(
        help="Take this model of a project, and try no other: `source`, `head`, `encoder`, or the "
        "project's own recipe. By default, the best on its held-out passages."
    ),
]


def find_own_code(project: Project, *, strategy: bool = True) -> None:
    """Make a project's `module:name` strategy or recipe importable from the working folder."""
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
    """Open a project, and warn, or with `refuse_changes` raise, if its labelled files changed.

    A command that runs the model gives a `device`. `source` is the texts' place, if they moved.
    """
    from analysis.names import listed
    from coref.annotation.project import Project
    from coref.annotation.storage.events import ProjectError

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


def best_model(folder: Path, device: str, use: str | None = None) -> tuple[SavedModel, str]:
    """A project's best model on held-out passages, or the one to `use`, and what it is in words."""
    from analysis.names import counted, points
    from coref.annotation.measuring.verdict import SOURCE, candidates, held_out_scores

    project = opened(folder, device)
    progress = project.progress()
    if use not in (None, *(names := candidates(progress))):
        raise SettingsError(f"--use is one of {', '.join(names)}; not {use}")
    find_own_code(project, strategy=False)
    scores = {} if use else held_out_scores(progress, partial(project.assistant.loop, progress))
    name = use or max(scores, key=scores.__getitem__, default=progress.settings.fine_tuning.method)
    if not progress.answers:
        logger.warning("%s has no labels to learn from, so this is its source model", folder)
    elif not (use or scores):
        logger.warning("too little is held out to show that this model beats its source")
    description = "the source model"
    if name != SOURCE and progress.answers:
        description += f", adapted to {counted(len(progress.answers.labels), 'label')} by {name}"
    if scores:
        listed = ", ".join(f"{each} {points(f1)}" for each, f1 in scores.items())
        description += f". F1 by {counted(len(progress.held_out), 'held-out passage')}: {listed}"
    return project.model_by(name), description
