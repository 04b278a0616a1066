"""Reads the results tables that earlier releases wrote."""

import logging

import pandas as pd

from analysis.axes import ANNOTATOR_ERROR, FINE_TUNING, MODEL, SOURCE
from coref.models.cards import DEFAULT
from coref.models.migrations import FORMER_DEFAULT, ONTOGUM_HEADS

logger = logging.getLogger(__name__)

ASSUMED = {MODEL: FORMER_DEFAULT, FINE_TUNING: "adapt", ANNOTATOR_ERROR: 0.0}
"""What every trial had before a table had a column for the axis."""
TRAINED_ALIKE = set(ONTOGUM_HEADS.values())
"""The two heads of earlier online sweeps, which compare fairly although they are two models."""


def rename_former_default(table: pd.DataFrame) -> None:
    """Rename `default`, once the name of one model, in rows with no other model in `source`."""
    former = (table[MODEL.name] == DEFAULT) & table[SOURCE].isin(["", DEFAULT])
    table.loc[former, [MODEL.name, SOURCE]] = ASSUMED[MODEL]


def fill_missing_axes(table: pd.DataFrame) -> None:
    """Fill in the `ASSUMED` values where rows lack them. A name that no row gives stays empty."""
    for axis, assumed in ASSUMED.items():
        column = table[axis.name]
        blank = (column == "") if axis.kind is str else column.isna()
        if blank.any() and not blank.all():
            logger.warning(
                f"{blank.idxmax()}: rows with no {axis.name}, like this one, are read as "
                f"`{assumed}`. If that is wrong, fill in the column."
            )
        if axis.kind is not str or not blank.all():
            table[axis.name] = column.mask(blank, assumed)
