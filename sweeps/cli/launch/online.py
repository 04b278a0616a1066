"""`corefsweep online`: launch a sweep of online resolvers."""

from sweeps.cli.launch.launching import DryRun, SweepFlags, launch_or_preview, spec_from
from sweeps.specs.online import OnlineSpec


def online(
    spec: str | None = None,
    /,
    *,
    common: SweepFlags = SweepFlags(),
    system: list[str] | None = None,
    rollback: list[str] | None = None,
    mask: list[str] | None = None,
    seeds: str | None = None,
    model: list[str] | None = None,
    dry_run: DryRun = DryRun(),
) -> int:
    """Compare online resolvers on accuracy and latency. With no arguments, run the demo.

    Flags override the spec. Running the same command again resumes it, and computes nothing twice.

    Parameters
    ----------
    spec
        A YAML file, or a preset: demo, masking, inference or rollback.
    system
        Any of offline, naive-c2f and icoref. By default all three.
    rollback
        Sentences between the rollbacks of icoref. By default 0, which is none.
    mask
        The attention masks of training and inference, such as full/masked or masked/masked.
    seeds
        Run seeds 0 to N-1. By default 1.
    model
        Source models: names from `corefsweep models`, or files from `corefsweep train`. Left out,
        it is `default`: the shipped one that fits each domain, with its variants.
    """
    from sweeps.planning.online import plan_online

    flags = vars(common) | {"system": system, "rollback": rollback, "mask": mask}
    loaded = spec_from(OnlineSpec, spec, **flags, seeds=seeds, model=model)
    return launch_or_preview(plan_online(loaded.spec), dry_run)
