"""A sweep that is open for writing: the one writer, from a launch's start to its end."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from coref.shell import as_flag
from coref.storage import digest
from ray_jobs.cells.protocol import CellState, Description, Step
from ray_jobs.errors import OutageError, TrackingError
from ray_jobs.tracking import layout
from ray_jobs.tracking.lease import leased, sweep_folder
from ray_jobs.tracking.outbox import Outbox
from ray_jobs.tracking.reader import StoredSweep, find_run, read_steps, read_sweep
from ray_jobs.tracking.store import artifact_root, is_server, open_store, retry, shown_uri
from ray_jobs.tracking.writer import Writer, log_batches

if TYPE_CHECKING:
    from mlflow import MlflowClient

T = TypeVar("T")

logger = logging.getLogger(__name__)

OUTAGE_PATIENCE_SECONDS = 600
"""How long a launch that has nothing left to compute waits for the store to come back."""

_EXIT_PATIENCE_SECONDS = 5


@contextmanager
def recording(name: str, cells: Sequence[Description]) -> Iterator[Recorder]:
    """Open the sweep, creating it if need be, and mend what a killed launch left behind."""
    client = open_store()
    experiment_id = retry(partial(_find_or_create_experiment, client, name))
    with leased(client, experiment_id, name):
        sweep = read_sweep(name)
        writer = Writer(client, experiment_id, sweep.every_run)
        with closing(Outbox(sweep_folder(name), writer.deliver)) as outbox:
            recorder = Recorder(client, sweep, outbox)
            try:
                recorder.begin(cells)
                yield recorder
            except BaseException:
                recorder.abandon()
                raise


class Recorder:
    """Writes a launch's results to MLflow, and its files to the sweep's summary run."""

    def __init__(self, client: MlflowClient, sweep: StoredSweep, outbox: Outbox) -> None:
        self._client = client
        self._outbox = outbox
        self.summary_id = ""
        self._grid_tags: dict[str, str] = {}
        self._histories: dict[str, tuple[Step, ...]] = {}
        self._is_stale = False
        self.sweep = sweep
        """As of the last `flush`."""

    def begin(self, cells: Sequence[Description]) -> None:
        """Deliver what a killed launch left, declare these cells, and fetch their steps so far."""
        for state in self._outbox.spool.undelivered():
            killed = state.status == "RUNNING"
            self.write(state.model_copy(update={"status": "KILLED"}) if killed else state)
        self.flush()
        for run in self.sweep.every_run.values():
            if run.status == "RUNNING":
                retry(partial(self._client.set_terminated, run.run_id, "KILLED"))
        self.summary_id = retry(self._find_or_create_summary)
        self._declare(cells)
        self._fetch_histories(cells)

    def history(self, identity: str) -> tuple[Step, ...]:
        """The steps that a cell to run, or its parent, had when the launch began."""
        return self._histories.get(identity, ())

    def write(self, state: CellState) -> None:
        """Queue a cell's latest state. Returns at once."""
        self._is_stale = True
        self._outbox.put(state)

    def check(self) -> None:
        """Raise `TrackingError` if the store refuses results for good."""
        if self._outbox.refusal:
            self._check_experiment()
            raise TrackingError(
                f"the MLflow store at {shown_uri()} refuses results: {self._outbox.refusal}. They "
                f"wait in {self._outbox.folder}; once that is mended, run the same command"
            )

    def flush(self) -> None:
        """Wait until the store has everything, and read `sweep` again."""
        if not self._outbox.drain(OUTAGE_PATIENCE_SECONDS):
            self.check()
            raise TrackingError(
                f"the MLflow store at {shown_uri()} is not taking results. They wait in "
                f"{self._outbox.folder}; run the same command to deliver them"
            )
        if self._is_stale:
            self._check_experiment()
            self._replace_deleted_summary()
            self.sweep, self._is_stale = (
                retry_through_outage(partial(read_sweep, self.sweep.name)),
                False,
            )

    def has_report(self) -> bool:
        """Whether the summary's attachments are of the cells that are finished now."""
        summary = self.sweep.summary
        return summary is not None and summary.tags.get(layout.REPORTED) == self._contents()

    def attach_report(self, folder: Path) -> None:
        """Attach the folder to the summary run, as the report of the cells finished so far."""
        retry_through_outage(partial(self._client.log_artifacts, self.summary_id, str(folder)))
        retry_through_outage(
            partial(self._client.set_tag, self.summary_id, layout.REPORTED, self._contents())
        )

    def attach(self, files: Mapping[str, bytes]) -> None:
        """Attach files, by relative path, to the summary run."""
        with TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            retry_through_outage(partial(self._client.log_artifacts, self.summary_id, folder))

    def attached(self, name: str) -> bytes:
        """The contents of one of the summary run's files."""
        with TemporaryDirectory() as folder:
            download = partial(self._client.download_artifacts, self.summary_id, name, folder)
            return Path(retry_through_outage(download)).read_bytes()

    def attached_names(self, folder: str | None = None) -> list[str]:
        """The paths of the summary run's files in `folder`, or at the top."""
        listing = partial(self._client.list_artifacts, self.summary_id, folder)
        return [artifact.path for artifact in retry_through_outage(listing)]

    def describe(self, experiment: str, summary: str) -> None:
        """Give the experiment and the summary run this Markdown, unless a user wrote their own."""
        client, own = self._client, self.sweep.experiment_id

        def write() -> None:
            _describe(client.get_experiment(own).tags, experiment, client.set_experiment_tag, own)
            tags = client.get_run(self.summary_id).data.tags
            _describe(tags, summary, client.set_tag, self.summary_id)

        retry_through_outage(write)

    def finish(self, *, failed: bool) -> None:
        """End the summary run, as failed if any cell did."""
        status = "FAILED" if failed else "FINISHED"
        retry_through_outage(partial(self._client.set_terminated, self.summary_id, status))

    def abandon(self) -> None:
        """Tidy up after an interruption, if the store allows. The next launch does the rest."""
        if self._outbox.drain(_EXIT_PATIENCE_SECONDS) and self.summary_id:
            with suppress(TrackingError):
                retry(partial(self._client.set_terminated, self.summary_id, "KILLED"))

    def _check_experiment(self) -> None:
        name = self.sweep.name
        now = retry_through_outage(partial(self._client.get_experiment, self.sweep.experiment_id))
        if now.lifecycle_stage != "active":
            raise TrackingError(
                f"the experiment {name!r} was deleted while the sweep ran; restore it in MLflow "
                "and run the same command, or start again with another --name"
            )
        if now.name != name:
            raise TrackingError(
                f"the experiment {name!r} was renamed {now.name!r} while the sweep ran, and has "
                f"its results. To finish, run the same command with {as_flag('name', now.name)}"
            )

    def _replace_deleted_summary(self) -> None:
        find = partial(find_run, self._client, self.sweep.experiment_id, layout.SUMMARY)
        if self.summary_id and not retry_through_outage(find):
            logger.warning("the summary run was deleted while the sweep ran; making another")
            self.summary_id = retry_through_outage(self._find_or_create_summary)
            retry_through_outage(self._log_grid)

    def _log_grid(self) -> None:
        params = {layout.KIND_PARAM: layout.SUMMARY}
        log_batches(self._client, self.summary_id, (), params, self._grid_tags)

    def _contents(self) -> str:
        finished = sorted(run.identity for run in self.sweep.runs if run.is_finished)
        return digest(finished, self.sweep.progress)

    def _find_or_create_summary(self) -> str:
        if found := find_run(self._client, self.sweep.experiment_id, layout.SUMMARY):
            self._client.update_run(found.run_id, "RUNNING")
            return found.run_id
        tags = {layout.IDENTITY: layout.SUMMARY}
        run = self._client.create_run(self.sweep.experiment_id, tags=tags, run_name=layout.SUMMARY)
        return run.info.run_id

    def _declare(self, cells: Sequence[Description]) -> None:
        """Make these cells' conditions the sweep's, and count what is planned under them."""
        conditions = self.sweep.conditions.after(cells)
        if warning := describe_changes(self.sweep, cells):
            logger.warning(warning)
        runs = self.sweep.every_run
        kept = {key for key, run in runs.items() if not conditions.broken(run.conditions)}
        count = len(kept | {cell.identity for cell in cells})
        declared = layout.compact_json({"accepted": conditions.accepted, "cells": count})
        self._grid_tags = layout.split_into_tags(layout.GRID, declared)
        retry(self._log_grid)
        known = self.sweep.summary.tags if self.sweep.summary else {}
        self._is_stale = not self._grid_tags.items() <= known.items()

    def _fetch_histories(self, cells: Sequence[Description]) -> None:
        """Fetch the unfinished cells' steps now, so that a later outage holds nothing up."""
        pending = [cell for cell in cells if not self.sweep.is_finished(cell.identity)]
        wanted = {cell.identity for cell in pending} | {cell.parent for cell in pending}
        for identity, run in self.sweep.every_run.items():
            if identity in wanted:
                self._histories[identity] = steps = read_steps(self._client, run)
                if run.is_finished and len(steps) < len(run.curve):
                    raise TrackingError(
                        f"the run {run.name!r} has lost its artifact {layout.STEPS_FILE}; "
                        "delete the run in MLflow, and it will be computed again"
                    )


def retry_through_outage(action: Callable[[], T]) -> T:
    """Like `retry`, for a launch that is under way and so should wait for the store."""

    def warn(state: RetryCallState) -> None:
        if state.attempt_number == 1:
            logger.warning("MLflow is not answering; waiting for it")

    patiently = Retrying(
        retry=retry_if_exception_type(OutageError),
        stop=stop_after_delay(OUTAGE_PATIENCE_SECONDS),
        wait=wait_fixed(1),
        before_sleep=warn,
        reraise=True,
    )
    return patiently(retry, action)


def describe_changes(sweep: StoredSweep, cells: Sequence[Description]) -> str:
    """A warning of which results these cells would set aside. Empty if there are none."""
    conditions = sweep.conditions.after(cells)
    broken = [names for run in sweep.runs if (names := conditions.broken(run.conditions))]
    if not broken:
        return ""
    changed = dict.fromkeys(name for names in broken for name in names)
    return (
        f"changed since {sweep.name!r} last ran: {', '.join(changed)}. {len(broken)} earlier cells "
        "stay in MLflow, but leave its results and reports; use --name to keep both"
    )


def _describe(
    tags: Mapping[str, str], text: str, set_tag: Callable[[str, str, str], None], owner: str
) -> None:
    """The earlier text's hash is kept too, so that a launch killed in between is not a user."""
    shown = tags.get(layout.DESCRIPTION, "")
    if shown != text and (not shown or digest(shown) in tags.get(layout.DESCRIBED, "")):
        set_tag(owner, layout.DESCRIBED, f"{digest(shown)} {digest(text)}")
        set_tag(owner, layout.DESCRIPTION, text)


def _find_or_create_experiment(client: MlflowClient, name: str) -> str:
    """The experiment's id. If another launch creates it first, a retry finds it."""
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        location = None if is_server() else (artifact_root() / digest(name)[:12]).as_uri()
        return client.create_experiment(name, location, layout.EXPERIMENT_TAGS)
    if experiment.lifecycle_stage != "active":
        raise TrackingError(
            f"the experiment {name!r} was deleted, and MLflow keeps its name until `mlflow gc`; "
            "restore it, or choose another --name"
        )
    if layout.FORMAT not in experiment.tags:
        client.set_experiment_tag(experiment.experiment_id, layout.FORMAT, layout.FORMAT_VERSION)
    return experiment.experiment_id
