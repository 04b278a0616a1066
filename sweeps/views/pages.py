"""The templates of the HTML views, in which every value is escaped."""

from typing import TYPE_CHECKING

from analysis.names import counted
from sweeps.terminal import printable

if TYPE_CHECKING:
    from jinja2 import Environment


def templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("sweeps.views")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"counted": counted, "printable": printable}
    return environment
