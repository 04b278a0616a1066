"""Runs a planned sweep: its unfinished cells, and then its report, charts and models."""

import errno
import logging
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from coref.encoding.hub import fetch_encoder
from coref.errors import CorefsweepError
from coref.shell import as_argument
from coref.storage import digest, home
from ray_jobs.cells.active import TRIAL
from ray_jobs.cells.online import ONLINE
from ray_jobs.cluster import connection
from ray_jobs.cluster.stopping import stoppable
from ray_jobs.execution.capacity import phases
from ray_jobs.tracking.layout import run_page
from ray_jobs.tracking.reader import StoredSweep
from ray_jobs.tracking.recorder import Recorder, recording, retry_through_outage
from ray_jobs.tracking.store import is_server, ui_address
from sweeps.planning.sweep import PlannedSweep
from sweeps.results.standings import active_standings, online_standings
from sweeps.results.tables import active_table, online_table
from sweeps.summary.charts import log_charts
from sweeps.summary.descriptions import curves_page, describe, model_page
from sweeps.summary.repeating import LaunchFiles

logger = logging.getLogger(__name__)

_DISK_ERRORS = (errno.EACCES, errno.EDQUOT, errno.ENOSPC, errno.ENOTDIR, errno.EROFS)


def _print_now(text: str) -> None:
    print(text, flush=True)


def launch(
    planned: PlannedSweep,
    conclude: Callable[[Recorder], str] | None = None,
    show: Callable[[str], None] = _print_now,
) -> int:
    """Run what is unfinished, and return the exit code: 1 if a cell failed.

    `conclude` shows the results and says where to look next. By default it writes the report.
    """
    for encoder in planned.encoders:
        fetch_encoder(encoder)
    try:
        return _launch(planned, conclude or partial(_conclude, planned, show), show)
    except OSError as error:
        if error.errno not in _DISK_ERRORS:
            raise
        raise CorefsweepError(
            f"cannot write {error.filename or 'a file'}: {error.strerror}. Make room, or set "
            "COREFSWEEP_HOME to another folder; the same command resumes"
        ) from error


def _launch(
    planned: PlannedSweep, conclude: Callable[[Recorder], str], show: Callable[[str], None]
) -> int:
    cells = [cell.description for cell in planned.cells]
    with stoppable(), recording(planned.name, cells) as recorder:
        files = LaunchFiles(planned, report_folder(planned.name))
        describe(recorder, planned.spec.kind)
        _run_unfinished(planned, recorder, files)
        recorder.flush()
        if not recorder.has_report():  # The summary run may have been made anew meanwhile.
            files.keep(recorder)
        where_next = conclude(recorder)
        describe(recorder, planned.spec.kind)
        failed = sum(not recorder.sweep.is_finished(cell.identity) for cell in cells)
        recorder.finish(failed=bool(failed))
    show(where_next)
    if failed:
        logger.error(
            "%d of %d cells failed. `corefsweep status %s` lists them, and their runs in MLflow "
            "have the tracebacks. The same command tries only those again",
            *(failed, len(cells), as_argument(planned.name)),
        )
    return 1 if failed else 0


def report_folder(name: str) -> Path:
    """Where the sweep of this name keeps its report, under COREFSWEEP_HOME."""
    plain = re.sub(r"[^\w+=-]", "_", name, flags=re.ASCII)
    return home() / "reports" / (plain if plain == name else f"{plain}-{digest(name)[:6]}")


def _conclude(planned: PlannedSweep, show: Callable[[str], None], recorder: Recorder) -> str:
    show(standings(recorder.sweep))
    from sweeps.summary.best_models import log_best_models

    report = _report(recorder)
    log_charts(recorder.sweep)
    models = log_best_models(planned, recorder.sweep) if planned.spec.log_models else {}
    return _where_next(recorder.sweep, report, models)


def standings(sweep: StoredSweep) -> str:
    """The finished cells' results, as text for a terminal."""
    active, online = active_table(sweep), online_table(sweep)
    parts = [] if active.empty else [active_standings(active)]
    parts += [] if online.empty else [online_standings(online)]
    return "\n\n".join(parts) or "no cell has finished"


def _run_unfinished(planned: PlannedSweep, recorder: Recorder, files: LaunchFiles) -> None:
    sweep = recorder.sweep
    pending = [cell for cell in planned.cells if not sweep.is_finished(cell.description.identity)]
    total, done = len(planned.cells), len(planned.cells) - len(pending)
    logger.info("%s: %d cells, %d already done, %d to run", planned.name, total, done, len(pending))
    steering = planned.steering(sweep) if planned.steering else None
    if not pending:
        return
    files.keep(recorder)
    with connection.connected():
        from ray_jobs.execution.runner import run_cells
        from sweeps.costing.measured import progress_so_far, with_work
        from sweeps.costing.work import work_of

        work = work_of(planned.cells)
        progress = progress_so_far(planned, sweep, work)
        for cells, resources in phases([with_work(cell, work) for cell in pending], planned.spec):
            run_cells(cells, recorder, progress, resources, steering)


def _report(recorder: Recorder) -> Path | None:
    """Write the report under COREFSWEEP_HOME, and attach it to the summary run."""
    sweep = recorder.sweep
    folder = report_folder(sweep.name)
    if recorder.has_report() and (folder / "report.html").exists():
        return folder / "report.html"
    active, online = (
        retry_through_outage(lambda: active_table(sweep, document_counts=True, error_counts=True)),
        online_table(sweep),
    )
    if active.empty and online.empty:
        return None
    from analysis import write_report

    online_rows = None if online.empty else online
    page = write_report(
        active, folder, title=sweep.name, online=online_rows, progress=sweep.progress
    )
    recorder.attach_report(folder)
    return page


def _where_next(sweep: StoredSweep, report: Path | None, models: Mapping[str, str]) -> str:
    ui = ui_address() if is_server() else "http://127.0.0.1:5000"
    summary = sweep.summary and run_page(sweep.experiment_id, sweep.summary.run_id)
    lines = [
        *([f"report:  {report}"] if report else []),
        f"curves:  {'' if is_server() else 'corefsweep ui, then '}{ui}/{curves_page(sweep)}",
        *([f"summary: {ui}/{summary}"] if summary else []),
        *(
            f"table:   corefsweep results {as_argument(sweep.name, flags)}"
            for kind, flags in ((TRIAL, "--csv"), (ONLINE, "--online --csv"))
            if any(run.kind == kind for run in sweep.runs)
        ),
        *(
            f"model:   {uri}  ({trial})\n         {ui}/{model_page(sweep, uri)}"
            for trial, uri in models.items()
        ),
    ]
    return "\n" + "\n".join(lines)
