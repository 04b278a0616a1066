"""The list of commands, and the one place where errors become exit codes."""

import io
import os
import re
import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Group, Parameter

from coref.errors import CorefsweepError
from ray_jobs.cluster.loopback import restore_user_home
from sweeps.terminal import progress_shown

app = App(
    name="corefsweep",
    help="Find out how best to spend coreference labels.",
    version=lambda: version("corefsweep"),
    default_parameter=Parameter(consume_multiple=True, negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)

# Each command's module is imported only when it runs, so its summary and example stand here.
_COMMANDS = {
    "Sweeps": {
        "launch.al:al": (
            "Sweep source models, recipes, strategies, k and m. Alone, it runs the demo.",
            "al --domain litbank --strategy ment-ent random-ment --k 20 50 --m 5 all",
        ),
        "launch.online:online": (
            "Compare online resolvers and rollback intervals. Alone, it runs a demo.",
            "online rollback --domain litbank",
        ),
        "launch.tune:tune": (
            "Search fine-tuning settings, strategy, k and m on dev data, with Optuna.",
            "tune litbank --trials 20 --output best.yaml",
        ),
        "launch.status:status": (
            "List sweeps, and their cells done, running and failed.",
            "status demo",
        ),
        "launch.gpu:gpu": (
            "Check that the GPUs agree with the CPU, and measure their speed-up.",
            "gpu --model multilingual",
        ),
    },
    "Results": {
        "results.table:results": (
            "Show or export a sweep's results.",
            "results demo --csv > demo.csv",
        ),
        "results.report:report": (
            "Write a one-page report, with its figures and tables.",
            "report demo --span-seconds 20 --target-f1 55",
        ),
        "models.register:register": (
            "Log a sweep's, a project's or any other model in MLflow, and register it for serving.",
            "register --sweep demo --cell sample-quiz --name quiz",
        ),
        "results.penalty:penalty": (
            "Count how often each strategy significantly beats each other one.",
            "penalty demo --by domain",
        ),
    },
    "A new domain": {
        "advice.recommend:recommend": (
            "Say how to spend a budget of labels on your text, and what it should gain.",
            "recommend ./notes --hours 3 --no-singletons",
        ),
        "labelling.annotate:annotate": (
            "Label your text in a browser, with the model choosing what to ask.",
            "annotate ./notes --hours 2",
        ),
        "labelling.project:app": (
            "See how a labelling project stands, exchange its batches, and export what it made.",
            "project status notes-labels",
        ),
        "advice.evidence:app": (
            "List, add to and evaluate the evidence behind the advice.",
            "evidence add my-sweep",
        ),
    },
    "Corpora and models": {
        "corpus:app": ("List, fetch, count and convert corpora.", "corpus stats litbank"),
        "models.score:score": (
            "Score clusters against gold ones, as the official CoNLL scorer does.",
            "score gold.conll predicted.jsonlines --no-singletons",
        ),
        "models.errors:errors": (
            "Sort a system's errors by kind, or show what a trial picked and mended.",
            "errors gold.conll predicted.jsonlines --examples 5",
        ),
        "models.cards:models": (
            "List the shipped source models, with their guidelines, data, licence and scores.",
            "models --json",
        ),
        "models.train:train": (
            "Train a model on a corpus, or rebuild the model of a sweep's cell.",
            "train litbank --model people-places --output litbank.safetensors",
        ),
        "models.predict:predict": (
            "Find the clusters of raw text or of a corpus.",
            "predict chapter.txt --output chapter.jsonlines",
        ),
        "cache:app": (
            "Show, check and prune what has been computed once and kept.",
            "cache prune shortlists --days 7",
        ),
    },
    "Servers": {
        "launch.up:up": (
            "Serve a Ray head, the MLflow UI and the recommender on this machine, until Ctrl-C.",
            "up & ray job submit -- python sweeps/al_grid.py",
        ),
        "launch.up:ui": ("Serve the MLflow UI alone.", "ui --port 5001"),
        "advice.serve:serve": ("Serve the recommender's page and API alone.", "serve --port 8001"),
    },
}

for _title, _commands in _COMMANDS.items():
    _group = Group.create_ordered(_title)
    for _target, (_summary, _example) in _commands.items():
        app.command(
            f"sweeps.cli.{_target}",
            name=re.split("[.:]", _target.removesuffix(":app"))[-1],
            help=f"{_summary}\n\nExample: `corefsweep {_example}`",
            group=_group,
        )


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. A user's mistake exits 2; a command may return another code."""
    restore_user_home()  # In a Ray job, before a command's imports read HOME.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    try:
        with progress_shown(always=True):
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
