"""`corefsweep online`."""

from typing import Literal

from sweeps.cli.inputs import Format, Language
from sweeps.cli.model_argument import model_files


def online(
    spec: str | None = None,
    /,
    *,
    name: str | None = None,
    domain: list[str] | None = None,
    system: list[str] | None = None,
    rollback: list[str] | None = None,
    mask: list[str] | None = None,
    seeds: str | None = None,
    model: list[str] | None = None,
    entities: Literal["all", "some", "people"] | None = None,
    format: Format = None,
    language: Language = None,
    dry_run: bool = False,
) -> int:
    """Compare online resolvers on accuracy and latency. With no arguments, run the demo.

    Flags override the spec. Running the same command again resumes it, and computes nothing twice.

    Parameters
    ----------
    spec
        A YAML file, or a preset: demo, masking, inference or rollback.
    name
        The sweep's name, which is its MLflow experiment's. By default the spec's, or the domains'.
    domain
        Catalogue names, or paths of annotated corpora. NAME=PATH names one.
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
    entities
        Whether your guidelines mark all entities, some types, or only people. For `default`.
    dry_run
        List the cells, say which are done, estimate the time, and stop.
    """
    from ray_jobs.cluster.loopback import restore_user_home

    restore_user_home()

    from sweeps.launch import launch
    from sweeps.planning.online import plan_online
    from sweeps.planning.preview import preview
    from sweeps.specs.loading import PRESETS, load_spec
    from sweeps.specs.online import OnlineSpec

    flags = {
        "name": name,
        "domains": domain,
        "systems": system,
        "rollback": rollback,
        "masks": mask,
        "seeds": seeds,
        "model": model_files(model),
        "entities": entities,
        "format": format,
        "language": language,
    }
    if spec is None and all(value is None for value in flags.values()):
        spec = "demo"
    planned = plan_online(load_spec(OnlineSpec, spec, flags, PRESETS / "online").spec)
    if dry_run:
        print(preview(planned))
        return 0
    return launch(planned)
