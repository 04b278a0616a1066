"""Quoting for commands that a person copies, so that no value is taken for an option."""

import shlex
from pathlib import Path


def as_flag(name: str, value: str) -> str:
    """A flag and its value, quoted for a shell.

    >>> print(as_flag("name", "my pilot"), as_flag("name", "-pilot"))
    --name 'my pilot' --name=-pilot
    """
    return f"--{name}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"


def as_argument(name: str, flags: str = "") -> str:
    """A command's one positional argument, with any flags that go with it.

    >>> as_argument("pilot", "--csv"), as_argument("-pilot", "--csv")
    ('pilot --csv', '--csv -- -pilot')
    """
    word = shlex.quote(name)
    return (f"{flags} -- {word}" if name.startswith("-") else f"{word} {flags}").strip()


def as_path(path: str | Path) -> str:
    """A path, quoted for a shell.

    >>> print(as_path("my notes"), as_path("-notes"))
    'my notes' ./-notes
    """
    return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))
