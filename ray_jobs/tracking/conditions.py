"""Which of a sweep's runs belong in its table: those made with its present data and settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ray_jobs.cells.protocol import Description

METHOD = "the method's version"
SOURCE_MODEL = "the source model"
TRIAL_SETTINGS = "the trial settings"

NO_AXIS = ""


def with_budget(conditions: Mapping[str, str], params: Mapping[str, str]) -> dict[str, str]:
    """A trial's conditions, and those of its params that the whole grid must share."""
    if "budget" not in params:
        return dict(conditions)
    return {
        **conditions,
        "the budget": params["budget"],
        "the prices": params.get("prices", "default"),
        "the document rule": params["document_rule"],
    }


@dataclass(frozen=True)
class Conditions:
    accepted: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By condition, and then by axis value: `{"the source model": {"default": its hash}}`."""

    def broken(self, own: Mapping[str, str]) -> list[str]:
        """Those of a run's conditions that no longer hold."""
        return [
            name
            for name, value in own.items()
            if name in self.accepted and value not in self.accepted[name].values()
        ]

    def axis_value(self, name: str, value: str | None) -> str | None:
        """What the latest launch called it, since a model's file may have been renamed."""
        return next((key for key, own in self.accepted.get(name, {}).items() if own == value), None)

    def after(self, cells: Iterable[Description]) -> "Conditions":
        """As a launch of these cells leaves them."""
        accepted = dict(self.accepted)
        for name, axis_value, value in dict.fromkeys(
            (name, cell.axis_values.get(name, NO_AXIS), value)
            for cell in cells
            for name, value in with_budget(cell.conditions, cell.params).items()
        ):
            earlier = {} if axis_value == NO_AXIS else accepted.get(name, {})
            others = {key: own for key, own in earlier.items() if own != value}
            accepted[name] = others | {axis_value: value}
        return Conditions(accepted)
