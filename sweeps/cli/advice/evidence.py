"""`corefsweep evidence`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from coref.errors import SettingsError
from coref.shell import as_argument

if TYPE_CHECKING:
    from collections.abc import Sequence

    from analysis.recommender.files import EvidenceFile

app = App(
    name="evidence",
    help="List, add to and evaluate the evidence behind the advice.\n\n"
    "Example: `corefsweep evidence add my-sweep`",
)


@app.command(name="list")
def list_evidence() -> None:
    """List the shipped sweeps and your own, with the model that each came from.

    Example: `corefsweep evidence list`
    """
    from analysis.names import listed
    from analysis.recommender.files import own_evidence, shipped_evidence
    from coref.active.records import METHOD_VERSION
    from sweeps.terminal import columns

    rows = [
        (
            file.sweep,
            (file.model.name or file.model.hash[:8])
            + " (other weights)" * file.model.is_replaced
            + f" {file.model.encoder} {file.model.train_mask}",
            (", ".join(file.departures) or f"fine_tuning {file.recipe}")
            + f", of the earlier method {file.version}" * (file.version < METHOD_VERSION),
            listed(file.domains, 3),
            file.trials["cycle"].count(0),
        )
        for file in (*shipped_evidence(), *own_evidence())
    ]
    print(columns([("sweep", "source model", "method", "domains", "trials"), *rows], left=4))


@app.command
def add(
    name: str,
    /,
    *,
    domain: list[str] | None = None,
    model: str | None = None,
    entities: Literal["all", "some", "people"] | None = None,
    to: Path | None = None,
) -> None:
    """Add a sweep's finished trials to the evidence, or bring them up to date there.

    Example: `corefsweep evidence add pilot --entities some`

    Parameters
    ----------
    name
        The sweep.
    domain
        NAME=PATH, for a corpus of your own that is not where the last launch had it.
    model
        The sweep's source model, if it has moved.
    entities
        Whether your own corpora mark all entities, some types, or only single people.
    to
        The folder to write in. By default COREFSWEEP_HOME/evidence, which advice reads.
    """
    from analysis.recommender.files import own_evidence, own_folder, shipped_evidence
    from sweeps.results.evidence import evidence_of, files_of

    if malformed := [flag for flag in domain or () if "=" not in flag]:
        raise SettingsError(f"--domain takes NAME=PATH, not {malformed[0]}")
    paths = {flag.partition("=")[0]: flag.partition("=")[2] for flag in domain or ()}
    known, folder = [*shipped_evidence(), *own_evidence()], to or own_folder()
    files = evidence_of(name, paths, model, entities, known)
    outdated = set(files_of(name, folder))
    for file in files:
        path = file.save(folder)
        outdated.discard(path)
        print(f"saved {path}, with the domains {', '.join(file.domains)}")
    for path in outdated:
        path.unlink()
    if not to:
        _say_how_to_ask(files)


def _say_how_to_ask(files: "Sequence[EvidenceFile]") -> None:
    from analysis.recommender.adviser import Adviser

    adviser, data = Adviser(), {domain.data for file in files for domain in file.domains.values()}
    added = {file.sweep for file in files}
    for name, evidence in adviser.domains.items():
        if evidence.domains[name].data in data and added & {f.sweep for f in evidence.files}:
            print(f"ask about it with: corefsweep recommend {as_argument(name)}")


@app.command
def remove(name: str, /) -> None:
    """Take one of your own sweeps out of the evidence. It stays in MLflow.

    Example: `corefsweep evidence remove pilot`
    """
    from analysis.recommender.files import own_folder
    from sweeps.results.evidence import files_of

    paths = files_of(name, own_folder())
    if not paths:
        raise SettingsError(f"you have not added {name!r}; see `corefsweep evidence list`")
    for path in paths:
        path.unlink()
    print(f"removed {path}")


@app.command
def evaluate(
    *,
    spans: int | None = None,
    hours: float | None = None,
    without: list[str] | None = None,
    model: str | None = None,
    as_csv: Annotated[bool, Parameter(name="--csv")] = False,
) -> None:
    """Measure the advice's regret and its forecast's errors, with each corpus left out in turn.

    Example: `corefsweep evidence evaluate --hours 4`

    Parameters
    ----------
    spans
        The budget in labelled spans. By default, 300.
    hours
        The budget in annotator hours.
    without
        Strategies that no policy may choose.
    model
        Evaluate the advice on this source model only.
    as_csv
        Write CSV, with fractions.
    """
    from analysis.names import NO_VALUE, points
    from analysis.recommender import evaluation
    from analysis.recommender.adviser import Adviser, ask
    from sweeps.terminal import columns

    request = ask(spans=spans, hours=hours, without=without)
    table = evaluation.evaluate(Adviser(model).evidence_for(), request)
    if as_csv:
        print(table.to_csv(index=False), end="")
        return
    title = f"{request.budget}, {table['corpora'].max()} corpora"
    header = (title, "F1", "regret", "95%", "gain error", "F1 error", "90% interval", "covers")
    rows = [
        (
            *(row.policy, points(row.f1), points(row.regret)),
            f"{points(row.regret_low)} to {points(row.regret_high)}",
            *map(points, (row.gain_error, row.f1_error, row.width)),
            f"{row.covered:.0%}" if row.width >= 0 else NO_VALUE,
        )
        for row in table.itertuples()
    ]
    print(columns([header, *rows]))
