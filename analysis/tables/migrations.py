"""Results tables that earlier releases wrote."""

import pandas as pd

from analysis.axes import ANNOTATOR_ERROR, FINE_TUNING, MODEL, SOURCE
from coref.models.cards import DEFAULT

ASSUMED = {MODEL: "ontogum-icoref", FINE_TUNING: "adapt", ANNOTATOR_ERROR: 0.0}
"""What every trial had before a table had a column for the axis."""
TRAINED_ALIKE = {"ontogum-icoref", "default-c2f"}
"""The two heads of earlier online sweeps, which compare fairly although they are two models."""


def rename_former_default(table: pd.DataFrame) -> None:
    """`default` was once the name of one model. A newer row says in `source` what it stood for."""
    former = (table[MODEL.name] == DEFAULT) & table[SOURCE].isin(["", DEFAULT])
    table.loc[former, [MODEL.name, SOURCE]] = ASSUMED[MODEL]
