"""`corefsweep al`."""

from typing import Annotated

from cyclopts import Parameter


def al(
    spec: str | None = None,
    /,
    *,
    name: str | None = None,
    domain: list[str] | None = None,
    strategy: list[str] | None = None,
    k: Annotated[list[str] | None, Parameter(name=["--k", "-k"])] = None,
    m: Annotated[list[str] | None, Parameter(name=["--m", "-m"])] = None,
    seeds: str | None = None,
    spans: str | None = None,
    rollback: list[str] | None = None,
    model: str | None = None,
    dry_run: bool = False,
) -> int:
    """Run an active-learning sweep over strategy, k, m and seed. With no arguments, run the demo.

    Flags override the spec. Running the same command again resumes it, and computes nothing twice.

    Parameters
    ----------
    spec
        A YAML file, or a preset: demo, joint, litbank or paper.
    name
        The sweep's name, which is its MLflow experiment's. By default the spec's, or the domains'.
    domain
        Catalogue names, or paths of annotated corpora. NAME=PATH names one.
    strategy
        Built-in strategies, or your own as module:name. By default all eight.
    k
        Spans labelled in a cycle. By default 50.
    m
        The most documents read in a cycle, or `all`. By default 5.
    seeds
        Run seeds 0 to N-1. By default 5.
    spans
        Spans labelled in a whole trial. By default 300.
    rollback
        Also evaluate each trial's final model online, at these intervals. 0 is no rollback.
    model
        The source model: a file from `corefsweep train`. By default the shipped one.
    dry_run
        List the cells, say which are done, estimate the time, and stop.
    """
    from ray_jobs.cluster.loopback import restore_user_home

    restore_user_home()

    from sweeps.launch import launch
    from sweeps.planning.active import plan_active
    from sweeps.planning.preview import preview
    from sweeps.specs.active import ActiveSpec
    from sweeps.specs.loading import load_spec

    flags = {
        "name": name,
        "domains": domain,
        "strategies": strategy,
        "k": k,
        "m": m,
        "seeds": seeds,
        "spans": spans,
        "rollback": rollback,
        "model": model,
    }
    if spec is None and all(value is None for value in flags.values()):
        spec = "demo"
    loaded = load_spec(ActiveSpec, spec, flags)
    plan = plan_active(loaded.spec, loaded.folders)
    if dry_run:
        print(preview(plan))
        return 0
    return launch(plan)
