"""The commands that act on one trial, as a person copies them."""

import textwrap

from coref.shell import as_flag

_ACTIONS = {
    "register": "Log and register this trial's model:",
    "errors": "See what it picked, which errors its labels mended, and which remain:",
}


def cell_command(command: str, sweep: str, cell: str) -> str:
    """The shell command that runs `corefsweep COMMAND` on one trial.

    >>> print(cell_command("register", "-pilot", "notes badge k=5 m=2 seed=0"))
    corefsweep register --sweep=-pilot --cell 'notes badge k=5 m=2 seed=0'
    """
    return f"corefsweep {command} {as_flag('sweep', sweep)} {as_flag('cell', cell)}"


def trial_description(sweep: str, cell: str) -> str:
    """The Markdown that MLflow shows for a trial. Code blocks keep names from being markup."""
    return "\n\n".join(
        f"{action}\n\n{textwrap.indent(cell_command(command, sweep, cell), '    ')}"
        for command, action in _ACTIONS.items()
    )
