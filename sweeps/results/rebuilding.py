"""The model of a finished cell, made again from its recorded labels."""

import logging
from pathlib import Path

from coref.errors import SettingsError
from coref.models.sources import with_lineage
from coref.models.store import Origin, save_model
from coref.threads import use_one_thread
from ray_jobs.cells.active import TRIAL, cycle_records
from ray_jobs.tracking.reader import StoredRun, read_steps, read_sweep
from ray_jobs.tracking.store import open_store
from sweeps.results.cell_inputs import check_recipe, chosen_source, source_of, split_of
from sweeps.results.plans import plan_of, settings_of

logger = logging.getLogger(__name__)


def rebuild_cell(
    sweep: str,
    cell: str,
    cycle: int | None,
    corpus: str | None,
    model: str | None,
    device: str,
    output: Path,
) -> None:
    """`corpus` and `model` say where the cell's inputs are. Their hashes must be the cell's."""
    run = _find(sweep, cell)
    records = cycle_records(read_steps(open_store(), run))
    cycle = len(records) - 1 if cycle is None else cycle
    if not 0 <= cycle < len(records):
        raise SettingsError(f"{run.name} has recorded {len(records)} cycles from 0, not {cycle}")
    settings = settings_of(run)
    check_recipe(run, settings.fine_tuning)
    chosen = records[cycle].source
    source = chosen_source(run, chosen) if chosen else source_of(run, model)
    data, split = split_of(run, corpus)
    trained_on = "private" if data.private else data.name

    from coref.active.simulation import Simulation

    use_one_thread()
    rebuilt = Simulation(source.load(device), split).rebuild(settings, records[: cycle + 1])
    origin = Origin(
        trained_on=trained_on, data=split.fingerprint, seed=settings.seed, parent=source.fingerprint
    )
    asked = {label.document for record in records[: cycle + 1] for label in record.labels}
    read = {passage.document for record in records[: cycle + 1] for passage in record.passages}
    labelled = (split.pool[number] for number in asked | read)
    save_model(rebuilt, output, with_lineage(origin, source, labelled))
    logger.info("rebuilt cycle %d of %s from %d labels", cycle, run.name, records[cycle].spans)


def _find(sweep: str, cell: str) -> StoredRun:
    """By its run's id, by its name, or by enough of the words of its name to tell it apart."""
    stored = read_sweep(sweep)
    for run in stored.every_run.values():
        if run.kind == TRIAL and run.run_id == cell:
            return run
    names = {
        f"{run.params['domain']} {plan_of(run, stored).run_name} seed={run.params['seed']}": run
        for run in stored.runs
        if run.kind == TRIAL
    }
    if exact := names.get(" ".join(cell.split())):
        return exact
    found = [name for name in names if set(cell.split()) <= set(name.split())]
    if len(found) == 1:
        return names[found[0]]
    if found:
        raise SettingsError(
            f"{cell!r} fits {len(found)} trials, such as {found[0]!r}; give one's whole name"
        )
    example = f", such as {next(iter(names))!r}" if names else ""
    raise SettingsError(f"{sweep} has no trial {cell!r}; give a run's id or its name{example}")
