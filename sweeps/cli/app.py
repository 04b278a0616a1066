"""The list of commands, and the one place where errors become exit codes."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from coref.errors import CorefsweepError

app = App(
    name="corefsweep",
    help="Find out how best to spend coreference labels.",
    version=lambda: version("corefsweep"),
    default_parameter=Parameter(consume_multiple=True, negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)

app.command(
    "sweeps.cli.corpus:app",
    name="corpus",
    help="List, fetch, count and convert corpora.\n\nExample: `corefsweep corpus stats litbank`",
)
app.command(
    "sweeps.cli.score:score",
    name="score",
    help="Score clusters against gold ones, as the official CoNLL scorer does.\n\n"
    "Example: `corefsweep score gold.conll predicted.jsonlines --no-singletons`",
)
app.command(
    "sweeps.cli.train:train",
    name="train",
    help="Train a model on a corpus, or rebuild the model of a sweep's cell.\n\n"
    "Example: `corefsweep train litbank --model default --output litbank.safetensors`",
)
app.command(
    "sweeps.cli.predict:predict",
    name="predict",
    help="Find the clusters of raw text or of a corpus.\n\n"
    "Example: `corefsweep predict chapter.txt --output chapter.jsonlines`",
)
app.command("sweeps.cli.al:al", name="al", help="Run an active-learning sweep.")
app.command("sweeps.cli.online:online", name="online", help="Compare online resolvers.")
app.command("sweeps.cli.status:status", name="status", help="List sweeps and their progress.")
app.command("sweeps.cli.results:results", name="results", help="Show or export the results.")
app.command(
    "sweeps.cli.report:report",
    name="report",
    help="Write a one-page report, with its figures and tables.\n\n"
    "Example: `corefsweep report demo --span-seconds 20 --target-f1 55`",
)
app.command(
    "sweeps.cli.penalty:penalty",
    name="penalty",
    help="Count how often each strategy significantly beats each other one.\n\n"
    "Example: `corefsweep penalty demo --by domain`",
)
app.command("sweeps.cli.up:up", name="up", help="Serve a local Ray head and the MLflow UI.")
app.command("sweeps.cli.up:ui", name="ui", help="Serve the MLflow UI.")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. A user's mistake exits 2; a command may return another code."""
    _log_to_standard_error()
    try:
        return app(arguments, exit_on_error=False) or 0
    except CycloptsError:
        return 2
    except CorefsweepError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader left, as `| head` does. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno == logging.WARNING else ""
        print(prefix + self.format(record), file=sys.stderr, flush=True)


def _log_to_standard_error() -> None:
    for package in ("coref", "analysis", "ray_jobs", "sweeps"):
        logger = logging.getLogger(package)
        logger.handlers = [_StandardError()]
        logger.setLevel(logging.INFO)
        logger.propagate = False
