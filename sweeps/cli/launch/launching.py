"""What `al`, `online` and `tune` share: their flags, and the way from flags to a launch."""

from collections.abc import Callable
from dataclasses import dataclass, make_dataclass
from typing import Annotated, Any, TypeVar

from cyclopts import Parameter

from analysis.axes import ANNOTATOR, PLAN_AXES
from ray_jobs.tracking.recorder import Recorder
from sweeps.cli.flags.inputs import Entities, Format, Language
from sweeps.cli.flags.model_argument import model_files
from sweeps.planning.sweep import PlannedSweep, preview
from sweeps.specs.active import ActiveSpec
from sweeps.specs.base import SweepSpec
from sweeps.specs.loading import LoadedSpec, load_spec

SpecT = TypeVar("SpecT", bound=SweepSpec)

DryRun = Annotated[
    bool, Parameter(help="List the cells, say which are done, estimate the time, and stop.")
]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class SweepFlags:
    """The flags of every kind of sweep."""

    name: str | None = None
    """The sweep's name, and its MLflow experiment's. Left out, the spec's or the domains'."""
    domain: list[str] | None = None
    """Catalogue names, or paths of annotated corpora. NAME=PATH names one."""
    entities: Entities = None
    format: Format = None
    language: Language = None


def axis_flags(kind: type[ActiveSpec]) -> Any:
    """A dataclass with a flag for each axis of a plan. Its help has this kind of spec's default."""
    defaults, flags = kind().as_file(), []
    for axis in PLAN_AXES:
        if axis is ANNOTATOR and kind is not ActiveSpec:  # A search learns from gold labels.
            continue
        default = " ".join(map(str, defaults[kind.key(axis.name)]))
        names = [f"--{axis.name.replace('_', '-')}", *[f"-{axis.name}"] * (len(axis.name) == 1)]
        parameter = Parameter(name=names, help=f"{axis.help} Left out, it is `{default}`.")
        flags.append((axis.name, Annotated[list[str] | None, parameter], None))
    own = {"__module__": __name__}  # Otherwise cyclopts takes it for a built-in type.
    return Parameter(name="*", group="Axes")(
        make_dataclass("Axes", flags, namespace=own, frozen=True)
    )


def spec_from(kind: type[SpecT], source: str | None, **flags: Any) -> LoadedSpec[SpecT]:
    """The spec that a file or a preset, and the flags, describe. With none of them, the demo."""
    if source is None and all(value is None for value in flags.values()):
        source = "demo"
    return load_spec(kind, source, flags | {"model": model_files(flags["model"])})


def launch_or_preview(
    planned: PlannedSweep, dry_run: bool, conclude: Callable[[Recorder], str] | None = None
) -> int:
    """Launch the sweep, or only print what a launch would do. Returns the exit code."""
    if dry_run:
        print(preview(planned))
        return 0
    from sweeps.launch import launch

    return launch(planned, conclude)
