"""The table of linkers. Imports no torch, so that settings can be checked without it."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from coref.models.linker import Linker

LINKERS = {
    "icoref": "coref.models.icoref:ICoref",
    "c2f": "coref.models.c2f:C2F",
}


def linker_class(name: str) -> "type[Linker]":
    return resolve_name(LINKERS[name])
