"""Makes a release's archive by running that release, which must be first on the path.

    git worktree add ../released 54d45d9
    PYTHONPATH=../released python tests/released/make_fixtures.py 54d45d9

The archive is a user's folder and their COREFSWEEP_HOME, with the database as SQL. `printed/` has
what the released commands said about them. To keep it small, it lacks reports and wheels, and has
`placeholders` for what the tests can supply.
"""

import io
import json
import os
import re
import shlex
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import closing, redirect_stdout
from pathlib import Path

HERE = Path(__file__).resolve().parent
FORMAT_1 = HERE / "format-1.safetensors"
"""The first release's default model, which its users' projects and logged models hold."""

PLUG_IN = """\
import os
import time

calls = 0


def longest(pool, random):
    global calls
    calls += 1
    while calls > 1 and os.environ.get("HANG_IN_CYCLE_2"):
        time.sleep(1)
    return pool.spans[:, 2] - pool.spans[:, 1] + pool.mention_probability
"""
SMALL = "domains: sample-quiz\nmodel: small.safetensors\nseeds: 1\nactors: 1\n"
FIRST_SPECS = {
    "finished": "domains: sample-quiz\nk: 20\nspans: 40\nseeds: 1\nceiling: {epochs: 1}\n"
    "actors: 1\n",
    "c2f": "domains: sample-quiz\nmodel: default-c2f\nstrategies: [ment-ent, li-clust-ent]\n"
    "k: 20\nspans: 40\nseeds: 1\nceiling: false\nactors: 1\n",
    "joint": f"{SMALL}strategies: ment-ent\nk: 10\nm: all\nspans: 10\nannotator_error: 0.1\n"
    "fine_tuning: {method: gradient, training: {epochs: 1}}\nceiling: false\n"
    "train_mask: masked\nrollback: [0, 2]\ntimed_documents: 1\n",
    "interrupted": f"{SMALL}strategies: [random-ment, mine:longest, whole-doc]\nk: 5\nspans: 15\n"
    "fine_tuning: {link_freedom: 2}\nceiling: false\n",
    "online": f"{SMALL}rollback: [0, 2]\ntraining: {{epochs: 1}}\nevaluation_documents: 3\n"
    "timed_documents: 1\ntimed_prefixes: 2\n",
    "search": f"{SMALL}k: 10\nhours: 0.2\ntrials: 2\n"
    "space: {strategy: [ment-ent, whole-doc], mention_freedom: {low: 0.5, high: 2}}\n",
}
OWN = "domains: talk.jsonlines\nmodel: small.safetensors\nactors: 1\n"
SECOND_SPECS = {
    "own": f"{OWN}strategies: [ment-ent, passages]\nk: 20\nspans: 40\nseeds: 2\n"
    "ceiling: {epochs: 1}\n",
    "auto": "domains: sample-quiz\nmodel: [auto, general]\nentities: some\nstrategies: whole-doc\n"
    "k: 60\nhours: 0.3\nseeds: 1\nceiling: false\nlog_models: false\nactors: 1\n",
    "online": f"{OWN}seeds: 1\nsystems: icoref\nrollback: [0, 2]\ntraining: {{epochs: 1}}\n"
    "evaluation_documents: 3\ntimed_documents: 1\n",
    "search": f"{OWN}seeds: 1\nk: 10\nhours: 0.2\ntrials: 2\n"
    "space: {strategy: [ment-ent, whole-doc]}\n",
}
UNNAMED = "al --domain sample-quiz --strategy ment-ent --fine-tuning adapt --spans 99 --seeds 1"
"""A sweep with no name, from the default source."""
COMMANDS = {"online": "online", "search": "tune"}
PROJECTS = {"spans": "ment-ent", "documents": "whole-doc"}
PASSAGE_PROJECTS = {"passages": "passages(words=30)", "mentions": "mentions-only(words=30)"}
REQUEST = ["Maria told her brother that she had sold the bike. He was sorry to lose it."]


def corefsweep(*words, printed=None):
    """A launch gets a process of its own."""
    from sweeps.cli.app import main

    if words[0] in ("al", "online", "tune"):
        command = [sys.executable, "-m", "sweeps.cli", *words]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    else:
        with redirect_stdout(io.TextIOWrapper(io.BytesIO(), write_through=True)) as stream:
            assert main(words) == 0
        output = stream.buffer.getvalue().decode()
    if printed:
        Path("printed", printed).write_text(output)
    return output


def batch_of(project, *flags):
    return list(map(json.loads, corefsweep("project", "batch", project, *flags).splitlines()))


def answer(project, answers):
    Path("answers.jsonl").write_text("\n".join(map(json.dumps, answers)))
    corefsweep("project", "answers", project, "answers.jsonl")
    Path("answers.jsonl").unlink()


def make_model():
    from coref.corpora import load_corpus
    from coref.models.store import Origin, save_model
    from coref.settings import EncoderSettings, ModelSettings, TrainingSettings
    from coref.training.supervised import train_source

    encoder = EncoderSettings(name="sentence-transformers/all-MiniLM-L6-v2", layers=(4,))
    sizes = {"word_size": 16, "span_size": 16, "link_size": 8, "pair_size": 8}
    settings = ModelSettings(encoder=encoder, context_layers=0, **sizes)
    split, training = (
        load_corpus("sample-quiz").split(0),
        TrainingSettings(epochs=24, learning_rate=0.01),
    )
    model = train_source(settings, split, training, 0, "cpu")
    origin = Origin(trained_on="sample-quiz", data=split.fingerprint, training=training)
    save_model(model, Path("small.safetensors"), origin)


def interrupt():
    """Kills the launch with one cell finished, one at its first cycle, and one not begun."""
    from ray_jobs.tracking.reader import find_sweep

    command = [sys.executable, "-m", "sweeps.cli", "al", "interrupted.yaml"]
    environment = os.environ | {"HANG_IN_CYCLE_2": "1"}
    with subprocess.Popen(command, env=environment, start_new_session=True) as launch:
        lengths = []
        while sorted(lengths) != [2, 4]:
            assert launch.poll() is None
            time.sleep(2)
            sweep = find_sweep("interrupted")
            lengths = [len(run.curve) for run in sweep.runs] if sweep else []
        os.killpg(launch.pid, signal.SIGKILL)


def make_projects():
    """Each has a whole cycle and part of a second, answered from the sample's own labels."""
    Path("notes").mkdir()
    for number, document in enumerate(_sample("sample-quiz")[:4]):
        Path("notes", f"{number}.txt").write_text(" ".join(document.words))
    flags = ("--model", "small.safetensors", "-k", "6", "-m", "2", "--spans", "18", "--no-page")
    for project, strategy in PROJECTS.items():
        corefsweep("annotate", "notes", "--project", project, "--strategy", strategy, *flags)
        for cycle, count in enumerate((6, 2)):
            batch = batch_of(project)
            answers = _span_answers(batch) if project == "spans" else _marks(batch[0], cycle)
            answer(project, answers[:count])
        _print_project(project)


def make_passage_projects():
    """Two annotators confirm the model's proposals, and the second leaves out a cluster."""
    Path("stories").mkdir()
    for number, document in enumerate(_sample("sample-quiz")[4:24]):
        Path("stories", f"{number}.txt").write_text(" ".join(document.words))
    flags = ("--model", "small.safetensors", "-k", "10", "--spans", "200", "--no-page")
    for project, strategy in PASSAGE_PROJECTS.items():
        shares = ("--held-out", "0.3" if project == "passages" else "0", "--overlap", "0.5")
        corefsweep(
            "annotate", "stories", "--project", project, "--strategy", strategy, *flags, *shares
        )
        for name in ("ann", "bo", "ann", "bo", "ann"):
            batch = batch_of(project, "--annotator", name)
            marked = [line["clusters"][name == "bo" :] or _first_words(line) for line in batch]
            confirmed = {"answer": "confirmed", "seconds": 40}
            answer(
                project,
                [a | confirmed | {"clusters": b} for a, b in zip(batch, marked, strict=True)],
            )
        _print_project(project)


def _sample(name):
    from coref.corpora import load_corpus

    return load_corpus(name).documents


def _first_words(line):
    start, _ = line["span"]
    return [[{"span": [start, start + 1]}]]


def _print_project(project):
    corefsweep("project", "batch", project, printed=f"{project}-batch.jsonl")
    corefsweep("project", "labels", project, printed=f"{project}-labels.jsonl")


def _span_answers(batch):
    answers = []
    for line, answer in zip(batch, ("first-mention", "not-mention", "skip") * 2, strict=False):
        if answer == "first-mention" and line["suggestions"]:
            line |= {"antecedent": line["suggestions"][0]}
            answer = "linked"
        answers.append(line | {"answer": answer, "seconds": 9})
    return answers


def _marks(line, cycle):
    starts = range(14 * cycle, 14 * cycle + 12, 2)
    mark = {"document": line["document"], "answer": "first-mention"}
    marks = [mark | {"span": [start, start + 1]} for start in starts]
    marks[1] |= {"answer": "linked", "antecedent": {"span": [0, 1]}}
    return marks


def placeholders(path, root):
    """What stands for the user's folder, and in a model for the larger weights of `FORMAT_1`."""
    from safetensors import deserialize

    if path.suffix != ".safetensors":
        return {b"@ROOT@": os.fsencode(root)}
    weights = {name: bytes(tensor["data"]) for name, tensor in deserialize(FORMAT_1.read_bytes())}
    return {f"@{name}@".encode(): data for name, data in weights.items() if len(data) > 4096}


def pack(root, release):
    home = root / "home"
    with closing(sqlite3.connect(home / "mlflow.db")) as database:
        dump = "\n".join(database.iterdump())
    for path in home.iterdir():
        if path.name not in ("artifacts", "evidence"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    (home / "mlflow.sql").write_text(
        re.sub(rf"\b{re.escape(socket.gethostname())}\b", "host", dump)
    )
    with tarfile.open(HERE / f"{release}.tar.xz", "w:xz") as archive:
        for path in sorted(filter(_is_kept, root.rglob("*"))):
            content = path.read_bytes()
            for placeholder, meant in placeholders(path, root).items():
                content = content.replace(meant, placeholder)
            entry = tarfile.TarInfo(path.relative_to(root).as_posix())
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def _is_kept(path):
    if "artifacts" in path.parts and "models" not in path.parts:
        return path.suffix in (".jsonl", ".yaml", ".txt") and path.name != "requirements.txt"
    return path.is_file() and path.suffix not in (".lock", ".pyc", ".whl")


def first_release():
    from ray_jobs.tracking.lease import sweep_folder

    Path("mine.py").write_text(PLUG_IN)
    launch(FIRST_SPECS)
    assert not list(sweep_folder("interrupted").glob("*.json")), "a result was not delivered"
    print_results(("finished", "c2f", "joint", "interrupted"), online=("joint", "online"))
    corefsweep("evidence", "add", "finished")
    corefsweep("recommend", "sample-quiz", "--spans", "40", "--json", printed="advice.json")


def second_release():
    import mlflow

    from ray_jobs.tracking.store import tracking_uri

    make_passage_projects()
    for project in PROJECTS | PASSAGE_PROJECTS:
        corefsweep("project", "status", project, "--json", printed=f"{project}-status.json")
    corefsweep(
        "corpus", "convert", "sample-dialogue", "--to", "jsonlines", "--output", "talk.jsonlines"
    )
    launch(SECOND_SPECS)
    corefsweep(*shlex.split(UNNAMED), printed="sample-quiz.txt")
    print_results(("own", "auto", "sample-quiz"), online=("online",))
    mlflow.set_tracking_uri(tracking_uri())
    for name in ("own", "sample-quiz"):
        uri = corefsweep("register", "--sweep", name, "--name", name).strip()
        served = mlflow.pyfunc.load_model(uri).predict(REQUEST)
        Path("printed", f"{name}-served.json").write_text(json.dumps(served))
        corefsweep("errors", "--sweep", name, "--json", printed=f"{name}-errors.json")
    corefsweep("report", "own", "--output", "report")
    for table in Path("report").rglob("*.csv"):
        shutil.copy(table, f"printed/own-report-{table.name}")
    shutil.rmtree("report")
    for name in ("sample-quiz", "auto"):
        corefsweep("evidence", "add", name)
    corefsweep("recommend", "sample-quiz", "--spans", "40", "--json", printed="advice.json")


def launch(specs):
    for name, spec in specs.items():
        Path(f"{name}.yaml").write_text(spec)
        if name == "interrupted":
            interrupt()
        else:
            corefsweep(COMMANDS.get(name, "al"), f"{name}.yaml", printed=f"{name}.txt")


def print_results(active, online):
    for name in active:
        corefsweep("results", name, "--csv", printed=f"{name}.csv")
    for name in online:
        corefsweep("results", name, "--online", "--csv", printed=f"{name}-online.csv")


RELEASES = {"c0bbad2": first_release, "54d45d9": second_release}


def main(release):
    os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        os.environ["COREFSWEEP_HOME"] = str(root / "home")
        (root / "user" / "printed").mkdir(parents=True)
        os.chdir(root / "user")
        make_model()
        corefsweep("predict", "sample-quiz", "--model", "small.safetensors", printed="small.jsonl")
        make_projects()
        RELEASES[release]()
        corefsweep("status", printed="status.txt")
        pack(root, release)


if __name__ == "__main__":
    main(sys.argv[1])
