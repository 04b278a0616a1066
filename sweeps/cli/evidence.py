"""`corefsweep evidence`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from coref.errors import SettingsError

logger = logging.getLogger(__name__)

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
    from analysis.recommender.evidence import all_evidence
    from sweeps.terminal import columns

    rows = [
        (
            file.sweep,
            f"{file.model.hash[:8]} {file.model.encoder} {file.model.train_mask}",
            ", ".join(file.departures) or "default",
            listed(file.domains, 3),
            file.trials["cycle"].count(0),
        )
        for file in all_evidence()
    ]
    print(columns([("sweep", "source model", "method", "domains", "trials"), *rows], left=4))


@app.command
def add(
    name: str,
    /,
    *,
    domain: list[str] | None = None,
    model: str | None = None,
    entities: Literal["all", "some"] | None = None,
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
        Whether your own corpora mark all entities, or only some types.
    to
        The folder to write in. By default COREFSWEEP_HOME/evidence, which advice reads.
    """
    from analysis.recommender.evidence import Evidence, all_evidence
    from analysis.recommender.files import own_folder
    from coref.models.store import read_model
    from sweeps.results.evidence import evidence_of, files_of

    if malformed := [flag for flag in domain or () if "=" not in flag]:
        raise SettingsError(f"--domain takes NAME=PATH, not {malformed[0]}")
    paths = {flag.partition("=")[0]: flag.partition("=")[2] for flag in domain or ()}
    known, folder = all_evidence(), to or own_folder()
    files = evidence_of(name, paths, model, entities, known)
    outdated = set(files_of(name, folder))
    others = [other for other in known if other.sweep.partition(" [")[0] != name]
    for file in files:
        pooled = Evidence([*others, *files], file.model.hash)
        path = file.save(folder)
        outdated.discard(path)
        if pooled.method != file.method:
            logger.warning(
                "%s learned by another method than this model's other evidence, so advice will "
                "not use it",
                file.sweep,
            )
        elif file.model.hash != read_model().fingerprint:
            logger.warning(
                "%s is of another source model, so it is not pooled with the default one's "
                "evidence. Give that model to `recommend` or `serve` with --model",
                file.sweep,
            )
        data = {domain.data for domain in file.domains.values()}
        names = [each for each, domain in pooled.domains.items() if domain.data in data]
        print(f"saved {path}" + f", with the domains {', '.join(names)}" * bool(names))
    for path in outdated:
        path.unlink()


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
    model: str = "default",
    as_csv: Annotated[bool, Parameter(name="--csv")] = False,
) -> None:
    """Measure the advice's regret on domains, and on corpora, that it has not seen.

    Example: `corefsweep evidence evaluate --spans 300 --without whole-doc`

    Parameters
    ----------
    spans
        The budget in labelled spans. By default, 300.
    hours
        The budget in annotator hours.
    without
        Strategies that no policy may choose.
    model
        The source model whose evidence is evaluated.
    as_csv
        Write CSV, with fractions.
    """
    import pandas as pd

    from analysis.names import points
    from analysis.recommender import evaluation
    from analysis.recommender.adviser import Adviser, ask
    from sweeps.terminal import columns

    question = ask(spans=spans, hours=hours, without=without)
    evidence = Adviser(model).evidence
    tables = {unit: evaluation.evaluate(evidence, question, unit) for unit in evaluation.HELD_OUT}
    if as_csv:
        print(pd.concat(tables, names=["held_out"]).droplevel(1).to_csv(), end="")
        return
    for unit, table in tables.items():
        header = (f"One {unit} held out, {question.budget}", "regret", "95%", "recommender's lead")
        rows = [
            (
                row.policy,
                f"{100 * row.regret:z.2f}",
                f"{points(row.low)} to {points(row.high)}",
                f"{100 * row.lead:z.2f} ± {100 * row.lead_margin:.2f}",
            )
            for row in table.itertuples()
        ]
        covered, width = table.loc[0, ["covered", "width"]]
        print(columns([header, *rows]))
        print(f"The advice's interval is {points(width)} wide, and covers {covered:.0%}.\n")
