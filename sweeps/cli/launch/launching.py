"""What `al`, `online` and `tune` share: their flags, and the way from flags to a launch."""

from collections.abc import Callable
from dataclasses import dataclass, make_dataclass
from typing import Annotated, Any, TypeVar

from cyclopts import Parameter, validators

from analysis.axes import ANNOTATOR, PLAN_AXES
from coref.errors import SettingsError
from ray_jobs.tracking.recorder import Recorder
from sweeps.cli.flags.inputs import Entities, Format, Language
from sweeps.cli.flags.model_argument import model_files
from sweeps.planning.sweep import PlannedSweep
from sweeps.specs.active import ActiveSpec
from sweeps.specs.base import SweepSpec
from sweeps.specs.loading import LoadedSpec, load_spec

SpecT = TypeVar("SpecT", bound=SweepSpec)


@Parameter(name="*", group="Costing")
@dataclass(frozen=True, kw_only=True)
class DryRun:
    """Whether to cost the sweep and stop, and for which machine."""

    dry_run: bool = False
    """Summarise the grid, estimate its time, memory and disk, and stop."""
    cores: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None
    """With --dry-run, estimate for a machine or a cluster with this many cores."""
    gpus: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None
    """With --dry-run, estimate for one with this many GPUs."""

    def __post_init__(self) -> None:
        if not self.dry_run and (self.cores, self.gpus) != (None, None):
            raise SettingsError(
                "--cores and --gpus describe a machine to --dry-run. To limit a launch, use the "
                "spec's keys `actors` and `device`"
            )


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
    planned: PlannedSweep, dry_run: DryRun, conclude: Callable[[Recorder], str] | None = None
) -> int:
    """Launch the sweep, or only print what a launch would do. Returns the exit code."""
    if dry_run.dry_run:
        from sweeps.costing.preview import preview

        for part in preview(planned, dry_run.cores, dry_run.gpus):
            print(part, flush=True)
        return 0
    from sweeps.launch import launch

    return launch(planned, conclude)
