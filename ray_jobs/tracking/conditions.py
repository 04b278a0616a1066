"""Which of a sweep's runs belong in its table: those made with its present data and settings.

A condition is something that runs must agree on to be compared, such as a hash of the data. A run
whose value is not the one that the sweep last accepted is set aside.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ray_jobs.cells.protocol import Description

ENCODING = "the encoding"
METHOD = "the method's version"
SOURCE_MODEL = "the source model"
TRIAL_SETTINGS = "the trial settings"

NO_AXIS = ""


def with_shared_params(conditions: Mapping[str, str], params: Mapping[str, str]) -> dict[str, str]:
    """A cell's conditions, with those of a trial's params that the whole grid must share."""
    if "budget" not in params:
        return dict(conditions)
    return {
        **conditions,
        "the budget": params["budget"],
        "the prices": params["prices"],
        "the document rule": params["document_rule"],
    }


@dataclass(frozen=True)
class Conditions:
    """The values that a sweep accepts: one for each condition, or one for each value of an axis."""

    accepted: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By condition, and then by axis value: `{"the source model": {"default": its hash}}`."""

    def broken(self, own: Mapping[str, str]) -> list[str]:
        """The names of those of a run's conditions whose values the sweep does not accept."""
        return [
            name
            for name, value in own.items()
            if name in self.accepted and value not in self.accepted[name].values()
        ]

    def axis_value(self, name: str, value: str | None) -> str | None:
        """The latest name for a condition's value, since a model's file may have been renamed."""
        return next((key for key, own in self.accepted.get(name, {}).items() if own == value), None)

    def requiring(self, name: str, value: str) -> "Conditions":
        """These conditions, with `value` as the only one accepted for `name`."""
        return Conditions({**self.accepted, name: {NO_AXIS: value}})

    def after(self, cells: Iterable[Description]) -> "Conditions":
        """What the sweep accepts once these cells have been launched."""
        accepted = dict(self.accepted)
        for name, axis_value, value in dict.fromkeys(
            (name, cell.axis_values.get(name, NO_AXIS), value)
            for cell in cells
            for name, value in with_shared_params(cell.conditions, cell.params).items()
        ):
            earlier = {} if axis_value == NO_AXIS else accepted.get(name, {})
            others = {key: own for key, own in earlier.items() if own != value}
            accepted[name] = others | {axis_value: value}
        return Conditions(accepted)
