"""`corefsweep tune`."""

from functools import partial
from pathlib import Path
from typing import Literal

from sweeps.cli.inputs import Format, Language
from sweeps.cli.model_argument import model_files
from sweeps.outputs import check_output


def tune(
    spec: str | None = None,
    /,
    *,
    name: str | None = None,
    domain: list[str] | None = None,
    trials: str | None = None,
    sampler: Literal["tpe", "random"] | None = None,
    seeds: str | None = None,
    spans: str | None = None,
    hours: float | None = None,
    model: list[str] | None = None,
    fine_tuning: list[str] | None = None,
    annotator_error: list[str] | None = None,
    output: Path | None = None,
    entities: Literal["all", "some", "people"] | None = None,
    format: Format = None,
    language: Language = None,
    dry_run: bool = False,
) -> int:
    """Search settings on dev data. Running the same command again resumes it.

    Parameters
    ----------
    spec
        A YAML file with a `space`, or a preset: demo or litbank. With no arguments, the demo.
    name
        The search's name, which is its MLflow experiment's.
    domain
        Catalogue names, or paths of annotated corpora. Scores are averaged over them.
    trials
        Candidates to try: 30 by default. A larger number extends a finished search.
    sampler
        Optuna's TPE, by default, or random search.
    seeds
        Average each candidate over seeds 0 to N-1. By default 3.
    spans
        The budget in labelled spans. By default 300.
    hours
        The budget in annotator hours.
    model
        The source model, or several to search among. Left out, it is `default`: the shipped one
        that fits each domain's guidelines and language.
    fine_tuning
        The recipe, or several to search among. By default head.
    annotator_error
        The share of wrong answers, or several to search among. By default 0.
    output
        Also write the best settings here, as a spec for `corefsweep al`.
    entities
        Whether your guidelines mark all entities, some types, or only people. For `default`.
    dry_run
        Check the spec, say which candidates are done, and stop.
    """
    from ray_jobs.cluster.loopback import restore_user_home

    restore_user_home()

    from sweeps.launch import launch
    from sweeps.planning.preview import preview
    from sweeps.specs.loading import PRESETS, load_spec
    from sweeps.tuning.outcome import conclude
    from sweeps.tuning.plan import plan_search
    from sweeps.tuning.spec import TuneSpec

    check_output(output, spec)
    flags = {"name": name, "domains": domain, "trials": trials, "sampler": sampler}
    flags |= {"entities": entities, "format": format, "language": language}
    budget = {"seeds": seeds, "spans": spans, "hours": hours}
    axes = {
        "model": model_files(model),
        "fine_tuning": fine_tuning,
        "annotator_error": annotator_error,
    }
    if spec is None and all(value is None for value in (flags | budget | axes).values()):
        spec = "demo"
    loaded = load_spec(TuneSpec, spec, flags | budget | axes, PRESETS / "tune")
    searched = [key for key, values in axes.items() if values]
    tuning = plan_search(loaded.spec.searching(searched), loaded.folders)
    if dry_run:
        print(preview(tuning.planned))
        return 0
    return launch(tuning.planned, partial(conclude, tuning, output))
