"""Opens the labelling project whose folder a command was given."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from coref.threads import use_one_thread

if TYPE_CHECKING:
    from coref.annotation.project import Project

logger = logging.getLogger(__name__)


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
