"""`corefsweep al`."""

from typing import Annotated, Literal

from cyclopts import Parameter

from sweeps.cli.costs import Costs
from sweeps.cli.inputs import Format, Language
from sweeps.cli.model_argument import model_files


def al(
    spec: str | None = None,
    /,
    *,
    name: str | None = None,
    domain: list[str] | None = None,
    strategy: list[str] | None = None,
    k: Annotated[list[str] | None, Parameter(name=["--k", "-k"])] = None,
    m: Annotated[list[str] | None, Parameter(name=["--m", "-m"])] = None,
    growth: str | None = None,
    seeds: str | None = None,
    spans: str | None = None,
    hours: str | None = None,
    rollback: list[str] | None = None,
    model: list[str] | None = None,
    fine_tuning: list[str] | None = None,
    annotator_error: list[str] | None = None,
    singletons: Annotated[bool | None, Parameter(negative="--no-singletons")] = None,
    entities: Literal["all", "some", "people"] | None = None,
    format: Format = None,
    language: Language = None,
    dry_run: bool = False,
    costs: Costs = Costs(),
) -> int:
    """Run one trial for each combination of the flags' values. With no arguments, run the demo.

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
        Built-in strategies, or your own as module:name, with any parameters as in
        'passages(words=120)'. By default the paper's eight, passages and random-passages.
    k
        Spans labelled in a cycle. By default 50.
    m
        The most documents read in a cycle, or `all`. By default 5.
    growth
        A cycle asks for this share of the labels so far, if that is more than k. By default 0.
    seeds
        Run seeds 0 to N-1. By default 5.
    spans
        Spans labelled in a whole trial. By default 300.
    hours
        A budget in annotator hours, in place of --spans.
    rollback
        Also evaluate each trial's final model online, at these intervals. 0 is no rollback.
    model
        Source models: names from `corefsweep models`, files from `corefsweep train`, or `auto` for
        the labels to choose. Left out, it is `default`: the shipped one that fits each domain's
        guidelines and language.
    fine_tuning
        Recipes: head, encoder, adapt, threshold, gradient, paper or your own module:name, with
        any parameters as in 'gradient(epochs=5)'. By default head.
    annotator_error
        Shares of wrong answers, such as 0 0.1. By default 0.
    singletons
        Whether your guidelines mark entities mentioned once. By default, as the data has it.
    entities
        Whether they mark all entities, some types, or only people. For `default` and `auto`.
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
        "growth": growth,
        "seeds": seeds,
        "spans": spans,
        "rollback": rollback,
        "hours": hours,
        "singletons": singletons,
        "entities": entities,
        "format": format,
        "language": language,
        "model": model_files(model),
        "fine_tuning": fine_tuning,
        "annotator_error": annotator_error,
        **_prices(costs),
    }
    if spec is None and all(value is None for value in flags.values()):
        spec = "demo"
    loaded = load_spec(ActiveSpec, spec, flags)
    planned = plan_active(loaded.spec, loaded.folders)
    if dry_run:
        print(preview(planned))
        return 0
    return launch(planned)


def _prices(costs: Costs) -> dict[str, float]:
    """Those that flags give. The others stay as the spec has them."""
    prices = vars(costs.resolved()) if costs != Costs() else {}
    return {
        key: price
        for key, price in prices.items()
        if costs.costs_from or getattr(costs, key, None) is not None
    }
