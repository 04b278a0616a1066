"""The end of a search: its leaders, what it used, and the best settings as a spec."""

import json
from collections.abc import Mapping
from pathlib import Path

import yaml

from analysis.axes import SOURCE
from analysis.names import counted, listed, points
from coref.settings import TrainingSettings
from coref.shell import as_path
from ray_jobs.cells.search import RUNGS
from ray_jobs.tracking.reader import StoredRun
from ray_jobs.tracking.recorder import Recorder
from sweeps.launch import report_folder
from sweeps.outputs import write_output
from sweeps.planning.source_models import model_name
from sweeps.results.standings import GAINS
from sweeps.specs.active import ActiveSpec
from sweeps.specs.base import absolute
from sweeps.specs.choices import recipe_name
from sweeps.terminal import columns
from sweeps.tuning.plan import STUDY_FILE, Tuning
from sweeps.tuning.search import AS_GIVEN, NUMBER, VALUES, candidates
from sweeps.tuning.spec import with_values

BEST_FILE = "best.yaml"
_LEADERS = 5
_SET_AFRESH = {
    *("name", "domains", "seeds", "evaluate_on", "spans", "hours"),
    *("model", "fine_tuning", "annotator_error", "strategies", "k", "m"),
}


def conclude(tuning: Tuning, output: Path | None, recorder: Recorder) -> str:
    """Print the leaders, and attach the best spec and Optuna's study to the summary run."""
    runs = candidates(recorder.sweep)
    whole = [run for run in runs if len(run.curve) == RUNGS]
    whole.sort(key=lambda run: -run.curve[-1]["dev_f1"])
    if not whole:
        return "no candidate has finished"
    shown = [run for n, run in enumerate(whole) if n < _LEADERS or run.params[NUMBER] == AS_GIVEN]
    print(_table(tuning, shown))
    stopped, queries = len(runs) - len(whole), sum(run.curve[-1]["queries"] for run in runs)
    print(
        f"\nWith no labels, the source ({whole[0].params[SOURCE]}) scores "
        f"{points(whole[0].curve[-1]['source_f1'])}. "
        f"{stopped} of {counted(len(runs) - 1, 'candidate')} were stopped early.\n"
        f"The search used {counted(tuning.dev_mentions, 'dev label')} in "
        f"{counted(tuning.dev_documents, 'document')} and {counted(queries, 'simulated answer')}.\n"
        "The best dev score is flattered by being picked; the spec measures it on test data."
    )
    folder, text = report_folder(tuning.planned.name), _spec_text(tuning, whole[0])
    for path in filter(None, (folder / BEST_FILE, output)):
        write_output(path, text)
    recorder.attach_report(folder)
    best = as_path(output or folder / BEST_FILE)
    return f"\nstudy:   {folder / STUDY_FILE}\nnext:    corefsweep al {best}"


def _table(tuning: Tuning, runs: list[StoredRun]) -> str:
    names = list(tuning.spec.space.dimensions())
    rows = []
    for run in runs:
        chosen = json.loads(run.tags[VALUES])
        settings = with_values(tuning.base, chosen)
        recipe = settings.fine_tuning
        given = dict(recipe.training) | dict(recipe) | dict(settings)
        given["fine_tuning"] = recipe_name(tuning.base.fine_tuning)
        given["model"] = model_name(tuning.spec.model[0], tuning.spec.space.model)
        values = [(given | chosen)[name] for name in names]
        cells = (f"{v:.3g}" if isinstance(v, float) else "all" if v is None else v for v in values)
        last = run.curve[-1]
        rows.append((run.params[NUMBER], points(last["dev_f1"]), *_gains(last), *cells))
    return columns([("candidate", "dev F1", *GAINS.values(), *names), *rows])


def _gains(metrics: Mapping[str, float]) -> list[str]:
    return [
        points(metrics[f"dev_{name}"] - metrics[f"source_{name}"], signed=True) for name in GAINS
    ]


def _spec_text(tuning: Tuning, best: StoredRun) -> str:
    spec, values = tuning.spec, json.loads(best.tags[VALUES])
    settings = with_values(tuning.base, values)
    recipe = settings.fine_tuning
    if recipe.method != "gradient":
        recipe = recipe.model_copy(update={"training": TrainingSettings()})
    kept = ActiveSpec.model_fields.keys() - _SET_AFRESH
    content = {
        "name": f"{tuning.planned.name}-best"[-200:],
        "domains": spec.as_file()["domains"],
        "strategies": [settings.strategy],
        "k": settings.k,
        "m": settings.m or "all",
        **({"hours": spec.hours} if spec.hours else {"spans": spec.spans}),
        "fine_tuning": recipe_name(recipe),
        **({"annotator_error": settings.annotator_error} if settings.annotator_error else {}),
        **spec.model_dump(mode="json", include=kept, exclude_defaults=True),
        "model": absolute(spec.model_path(values)),
    }
    notes = [
        f"The best of a search on dev data, where it scored {points(best.curve[-1]['dev_f1'])}."
    ]
    if ":" in settings.strategy + recipe.method:
        notes.append(f"Keep it beside your own module, as in {tuning.folders[0]}, or run it there.")
    if tuning.unfixed:
        content["seeds"] = [0]
        notes.append(
            f"Only seed 0's test documents were kept from the search in {listed(tuning.unfixed)}."
        )
    return "".join(f"# {note}\n" for note in notes) + yaml.safe_dump(content, sort_keys=False)
