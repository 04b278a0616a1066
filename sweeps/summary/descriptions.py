"""What MLflow's UI says of a sweep's experiment and its summary run, with links to the results."""

import re
from collections.abc import Iterable
from functools import partial
from urllib.parse import urlencode

from ray_jobs.cells.active import TRIAL
from ray_jobs.tracking.layout import KIND_PARAM, MEAN, run_page
from ray_jobs.tracking.reader import StoredSweep, best_models
from ray_jobs.tracking.recorder import Recorder, retry_through_outage

_KINDS = {
    "al": "An active-learning sweep",
    "online": "A sweep of online resolvers",
    "tune": "A search for settings",
}
_LONGEST = 4000
"""MLflow takes 5,000 characters in an experiment's tag."""


def describe(recorder: Recorder, kind: str) -> None:
    """Describe the sweep as it is now. `kind` is the command that runs it."""
    sweep = recorder.sweep
    summary = run_page(sweep.experiment_id, recorder.summary_id)
    domains = _plain(", ".join(dict.fromkeys(run.params.get("domain", "") for run in sweep.runs)))
    done, planned = sweep.progress
    opening = f"{_KINDS[kind]} by corefsweep"
    if done:
        opening += f", on {domains}" * (len(domains) < _LONGEST / 4)
        opening += f". {done:,} of {planned:,} cells were done when it was last launched"
    has_report = recorder.has_report() or "report.html" in recorder.attached_names()
    results = [f"[The report]({summary}/artifacts/report.html)"] * has_report
    results += [f"[Each plan's mean curves]({curves_page(sweep)})"] * _has_trials(sweep)
    results += [
        f"[The best plan's model for {_plain(domain)}]({model_page(sweep, model.model_id)}): "
        f"{_plain(model.params['strategy'])}"
        for domain, model in sorted(retry_through_outage(partial(best_models, sweep)).items())
    ]
    own = f"[The summary run]({summary}), with what it takes to repeat the sweep"
    repeating = (
        "This run is no cell. Its artifacts are the sweep's results, and what it takes to repeat "
        f"it:\n\n    mlflow artifacts download --run-id {recorder.summary_id} --dst-path sweep\n"
        f"    corefsweep {kind} sweep/spec.yaml"
    )
    recorder.describe(
        experiment=f"{opening}.\n\n{_bullets(sweep, [own, *results])}",
        summary=f"{opening}.\n\n{_bullets(sweep, results)}\n\n{repeating}",
    )


def curves_page(sweep: StoredSweep) -> str:
    """The address within the UI of the sweep's charts: its mean curves, if it has trials."""
    view = {"compareRunsMode": "CHART", "workflowType": "machine_learning"}
    view |= {"searchFilter": f"params.{KIND_PARAM}='{MEAN}'"} if _has_trials(sweep) else {}
    return f"#/experiments/{sweep.experiment_id}/runs?{urlencode(view)}"


def model_page(sweep: StoredSweep, model: str = "") -> str:
    """The address within the UI of a logged model, given its id or URI, or else of all of them."""
    return f"#/experiments/{sweep.experiment_id}/models/{model.removeprefix('models:/')}"


def _has_trials(sweep: StoredSweep) -> bool:
    return any(run.kind == TRIAL and run.is_finished for run in sweep.runs)


def _bullets(sweep: StoredSweep, items: Iterable[str]) -> str:
    text = ""
    for item in items:
        if len(text) + len(item) > _LONGEST * 3 / 4:
            return f"{text}- [All the models]({model_page(sweep)})"
        text += f"- {item}\n"
    return text.rstrip()


def _plain(text: str) -> str:
    """Text that Markdown shows as it is.

    >>> _plain("[a](b) c-d")
    '&#91;a&#93;&#40;b&#41; c-d'
    """
    return re.sub(r"[^\w ,=+-]|_", lambda found: f"&#{ord(found[0])};", text)
