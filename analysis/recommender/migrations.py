"""Evidence files that earlier releases wrote."""

import re
from typing import Any

from analysis.axes import FINE_TUNING, MODEL
from analysis.tables.migrations import ASSUMED


def with_todays_names(content: dict[str, Any]) -> dict[str, Any]:
    """A file's JSON, with the recipe and the model that it meant by the defaults of its day.

    Such a file leaves out the recipe `adapt`. It knows its model by a hash, and says `default`
    only in the label that tells the parts of one sweep apart: `pilot [default, head]`.
    """
    recipe = {"method": ASSUMED[FINE_TUNING], **content["method"].get(FINE_TUNING.name, {})}
    named = {key: content[key] | {FINE_TUNING.name: recipe} for key in ("method", "spec")}
    sweep = re.sub(r"(?<= \[)default(?=(, .*)?\]$)", str(ASSUMED[MODEL]), content["sweep"])
    return content | named | {"sweep": sweep}
