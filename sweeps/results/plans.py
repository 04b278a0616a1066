"""Where a stored run lies on the axes, and which source model it started from."""

from collections.abc import Mapping

from analysis.axes import MODEL, Plan
from coref.models.store import SavedModel
from coref.settings import TrialSettings
from coref.storage import digest
from ray_jobs.cells.active import CHOSEN_SOURCE
from ray_jobs.tracking.conditions import SOURCE_MODEL
from ray_jobs.tracking.reader import StoredRun, StoredSweep
from sweeps.results.migrations import is_sibling, stored_settings, todays_name
from sweeps.specs.choices import recipe_name

SIBLING = "sibling"
"""A tag: the source model was trained on other documents of the domain's corpus."""
CHOICES, SIBLING_CHOICES = "sources", "sibling_sources"
"""Tags under `--model auto`: the sources' names in order, and those of the siblings among them."""


def choices_hash(choices: Mapping[str, SavedModel]) -> str:
    """The `model_hash` of a cell that chooses its source among these models."""
    return digest([(name, model.fingerprint) for name, model in choices.items()])


def cycle_source(run: StoredRun, plan: Plan, metrics: Mapping[str, float]) -> tuple[str, bool]:
    """The model that a cycle started from, and whether that is a sibling."""
    if CHOSEN_SOURCE in metrics:
        name = run.tags[CHOICES].split()[int(metrics[CHOSEN_SOURCE])]
        return name, name in run.tags.get(SIBLING_CHOICES, "").split()
    return plan.model, run.tags[SIBLING] == "true" if SIBLING in run.tags else is_sibling(run)


def settings_of(run: StoredRun) -> TrialSettings:
    """The settings of a trial, or of the trial that an online evaluation follows."""
    return stored_settings(run)


def plan_name(domain: str, plan: Plan) -> str:
    """What the names of a plan's trials start with: all but the seed."""
    return f"{domain} {plan.run_name}"


def plan_of(run: StoredRun, sweep: StoredSweep) -> Plan:
    """The plan of a run, with its source model under today's name."""
    renamed = sweep.conditions.axis_value(SOURCE_MODEL, run.conditions.get(SOURCE_MODEL))
    named = {
        MODEL.name: todays_name(renamed or run.tags["model"], run),
        "fine_tuning": recipe_name(settings_of(run).fine_tuning),
    }
    return Plan.of({**run.params, **named})
