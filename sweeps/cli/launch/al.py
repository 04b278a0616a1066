"""`corefsweep al`: launch an active-learning sweep."""

from typing import Annotated

from cyclopts import Parameter

from sweeps.cli.flags.costs import Costs
from sweeps.cli.launch.launching import DryRun, SweepFlags, axis_flags, launch_or_preview, spec_from
from sweeps.specs.active import ActiveSpec

Axes = axis_flags(ActiveSpec)


def al(
    spec: str | None = None,
    /,
    *,
    common: SweepFlags = SweepFlags(),
    axes: Axes = Axes(),  # type: ignore[valid-type]  # noqa: B008
    seeds: str | None = None,
    spans: str | None = None,
    hours: str | None = None,
    growth: str | None = None,
    rollback: list[str] | None = None,
    baseline: list[str] | None = None,
    singletons: Annotated[bool | None, Parameter(negative="--no-singletons")] = None,
    dry_run: DryRun = DryRun(),
    costs: Costs = Costs(),
) -> int:
    """Run one trial for each combination of the axes' values. With no arguments, run the demo.

    Flags override the spec. Running the same command again resumes it, and computes nothing twice.

    Parameters
    ----------
    spec
        A YAML file, or a preset: demo, joint, litbank or paper.
    seeds
        Run seeds 0 to N-1. By default 5.
    spans
        Spans labelled in a whole trial. By default 300.
    hours
        A budget in annotator hours, in place of --spans.
    growth
        A cycle asks for this share of the labels so far, if that is more than k. By default 0.
    rollback
        Also evaluate each trial's final model online, at these intervals. 0 is no rollback.
    baseline
        Other systems to score and draw beside the curves: files of predictions, or module:function.
    singletons
        Whether your guidelines mark entities mentioned once. By default, as the data has it.
    """
    from sweeps.planning.active import plan_active

    flags = vars(common) | vars(axes) | costs.given()
    flags |= {
        "seeds": seeds,
        "spans": spans,
        "hours": hours,
        "growth": growth,
        "baseline": baseline,
    }
    loaded = spec_from(ActiveSpec, spec, **flags, rollback=rollback, singletons=singletons)
    return launch_or_preview(plan_active(loaded.spec, loaded.folders), dry_run)
