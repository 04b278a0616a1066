"""What a launch calls its own: its folder, and the name under which it holds a sweep."""

import socket
from pathlib import Path

from coref.storage import digest, home


def launch_folder(uri: str, name: str) -> Path:
    return home() / "launches" / digest(uri, name)


def holder(of_home: Path) -> str:
    return f"{socket.gethostname()} {home_mark(of_home)}"


def home_mark(of_home: Path) -> str:
    return digest(str(of_home))[:8]
