"""The end of a search: its leaders, what it used, and the best settings as a spec."""

import json
from collections.abc import Mapping
from pathlib import Path

import yaml

from analysis.axes import SOURCE
from analysis.names import UNCONSTRAINED, counted, listed, points
from coref.settings import TrainingSettings
from coref.shell import as_path
from ray_jobs.cells.search import RUNGS
from ray_jobs.tracking.reader import StoredRun
from ray_jobs.tracking.recorder import Recorder
from sweeps.launch import report_folder
from sweeps.outputs import write_output
from sweeps.planning.source_models import model_name
from sweeps.results.standings import GAINS
from sweeps.specs.active import ActiveSpec, as_plan
from sweeps.specs.base import absolute
from sweeps.specs.choices import recipe_name
from sweeps.terminal import columns
from sweeps.tuning.candidates import STUDY_FILE, PlannedSearch
from sweeps.tuning.search import AS_GIVEN, NUMBER, VALUES, candidates
from sweeps.tuning.spec import with_values

BEST_FILE = "best.yaml"
_LEADERS = 5


def conclude(search: PlannedSearch, output: Path | None, recorder: Recorder) -> str:
    """Print the best candidates, write the winner's spec, and return the lines that say where.

    The spec and Optuna's study are attached to the summary run. `output` gets a copy of the spec.
    """
    runs = candidates(recorder.sweep)
    whole = [run for run in runs if len(run.curve) == RUNGS]
    whole.sort(key=lambda run: -run.curve[-1]["dev_f1"])
    if not whole:
        return "no candidate has finished"
    shown = [run for n, run in enumerate(whole) if n < _LEADERS or run.params[NUMBER] == AS_GIVEN]
    print(_table(search, shown))
    stopped, queries = len(runs) - len(whole), sum(run.curve[-1]["queries"] for run in runs)
    print(
        f"\nWith no labels, the source ({whole[0].params[SOURCE]}) scores "
        f"{points(whole[0].curve[-1]['source_f1'])}. "
        f"{stopped} of {counted(len(runs) - 1, 'candidate')} were stopped early.\n"
        f"The search used {counted(search.dev_mentions, 'dev label')} in "
        f"{counted(search.dev_documents, 'document')} and {counted(queries, 'simulated answer')}.\n"
        "The best dev score is flattered by being picked; the spec measures it on test data."
    )
    folder, text = report_folder(search.planned.name), _spec_text(search, whole[0])
    for path in filter(None, (folder / BEST_FILE, output)):
        write_output(path, text)
    recorder.attach_report(folder)
    best = as_path(output or folder / BEST_FILE)
    return f"\nstudy:   {folder / STUDY_FILE}\nnext:    corefsweep al {best}"


def _table(search: PlannedSearch, runs: list[StoredRun]) -> str:
    names, recipe = list(search.spec.space.dimensions()), search.base.fine_tuning
    base = as_plan(search.base, model_name(search.spec.model[0], search.spec.space.model))
    rows = []
    for run in runs:
        chosen, last = json.loads(run.tags[VALUES]), run.curve[-1]
        values = dict(recipe.training) | dict(recipe) | base._asdict() | chosen
        shown = (_shown(values[name]) for name in names)
        rows.append((run.params[NUMBER], points(last["dev_f1"]), *_gains(last), *shown))
    return columns([("candidate", "dev F1", *GAINS.values(), *names), *rows])


def _shown(value: object) -> object:
    return f"{value:.3g}" if isinstance(value, float) else UNCONSTRAINED if value is None else value


def _gains(metrics: Mapping[str, float]) -> list[str]:
    return [
        points(metrics[f"dev_{name}"] - metrics[f"source_{name}"], signed=True) for name in GAINS
    ]


def _spec_text(search: PlannedSearch, best: StoredRun) -> str:
    """The winner as a spec for `corefsweep al`, which scores it on test data."""
    spec, values = search.spec, json.loads(best.tags[VALUES])
    settings = with_values(search.base, values)
    recipe = settings.fine_tuning
    if recipe.method != "gradient":
        recipe = recipe.model_copy(update={"training": TrainingSettings()})
    plan = as_plan(settings, absolute(spec.model_path(values)))._asdict()
    plan |= {"fine_tuning": recipe_name(recipe), "m": settings.m or UNCONSTRAINED}
    content = {
        "name": f"{search.planned.name}-best"[-200:],
        "domains": spec.as_file()["domains"],
        **{spec.key(axis): value for axis, value in plan.items()},
        **({"hours": spec.hours} if spec.hours else {"spans": spec.spans}),
    }
    others = ActiveSpec.model_fields.keys() - {*content, "seeds", "evaluate_on", "spans"}
    content |= spec.model_dump(mode="json", include=others, exclude_defaults=True)
    notes = [
        f"The best of a search on dev data, where it scored {points(best.curve[-1]['dev_f1'])}."
    ]
    if ":" in settings.strategy + recipe.method:
        notes.append(f"Keep it beside your own module, as in {search.folders[0]}, or run it there.")
    if search.unfixed:
        content["seeds"] = [0]
        notes.append(
            f"Only seed 0's test documents were kept from the search in {listed(search.unfixed)}."
        )
    return "".join(f"# {note}\n" for note in notes) + yaml.safe_dump(content, sort_keys=False)
