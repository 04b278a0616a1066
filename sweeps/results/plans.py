"""Where a stored run lies on the axes, whichever release wrote it."""

from analysis.axes import MODEL, Plan
from coref.settings import TrialSettings
from ray_jobs.tracking.conditions import SOURCE_MODEL
from ray_jobs.tracking.reader import StoredRun, StoredSweep
from sweeps.specs.choices import recipe_name

SIBLING = "sibling"
"""A tag: the source model was trained on other documents of the domain's corpus."""


def settings_of(run: StoredRun) -> TrialSettings:
    """Of a trial, or of an online evaluation that follows one."""
    return TrialSettings.model_validate_json(run.tags["settings"])


def plan_of(run: StoredRun, sweep: StoredSweep) -> Plan:
    renamed = sweep.conditions.axis_value(SOURCE_MODEL, run.conditions.get(SOURCE_MODEL))
    named = {
        MODEL.name: renamed or run.tags["model"],
        "fine_tuning": recipe_name(settings_of(run).fine_tuning),
    }
    return Plan.of({**run.params, **named})
