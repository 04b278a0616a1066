"""`corefsweep tune`: launch a search for the best settings."""

from functools import partial
from pathlib import Path
from typing import Literal

from sweeps.cli.launch.launching import DryRun, SweepFlags, axis_flags, launch_or_preview, spec_from
from sweeps.outputs import check_output
from sweeps.tuning.spec import TuneSpec

Axes = axis_flags(TuneSpec)


def tune(
    spec: str | None = None,
    /,
    *,
    common: SweepFlags = SweepFlags(),
    axes: Axes = Axes(),  # type: ignore[valid-type]  # noqa: B008
    trials: str | None = None,
    sampler: Literal["tpe", "random"] | None = None,
    seeds: str | None = None,
    spans: str | None = None,
    hours: str | None = None,
    output: Path | None = None,
    dry_run: DryRun = DryRun(),
) -> int:
    """Search settings on dev data. Running the same command again resumes it.

    An axis that is given several values is searched. Scores are averaged over domains and seeds.

    Parameters
    ----------
    spec
        A YAML file with a `space`, or a preset: demo or litbank. With no arguments, the demo.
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
    output
        Also write the best settings here, as a spec for `corefsweep al`.
    """
    from sweeps.tuning.candidates import plan_search
    from sweeps.tuning.outcome import conclude

    check_output(output, spec)
    flags = vars(common) | vars(axes) | {"trials": trials, "sampler": sampler}
    loaded = spec_from(TuneSpec, spec, **flags, seeds=seeds, spans=spans, hours=hours)
    given = [axis for axis, values in vars(axes).items() if values]
    search = plan_search(loaded.spec.searching(given), loaded.folders)
    return launch_or_preview(search.planned, dry_run, partial(conclude, search, output))
