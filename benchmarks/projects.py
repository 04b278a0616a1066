"""Labelling projects with a simulated annotator: their own measure of F1, and their waits.

python -m benchmarks.projects fit | fit-gain  the constants of `measuring.accuracy`
python -m benchmarks.projects check FOLDER    projects are kept in FOLDER, and not run again
python -m benchmarks.projects wait
"""

import json
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from coref.active.annotators.gold import GoldAnnotator
from coref.active.answers import Answers
from coref.active.evaluator import Evaluator
from coref.active.learner import Learner
from coref.active.questions import PassageQuestion, Query
from coref.annotation.backlog import Backlog
from coref.annotation.measuring.accuracy import Measurement, gain, measure, passage_row, within
from coref.annotation.project import Project
from coref.annotation.storage import folder as files
from coref.annotation.tasks import PassageReply, Reply, SpanReply, Task
from coref.corpora import CATALOGUE, Split, load_corpus
from coref.document import Cluster, Document
from coref.metrics import count, f1_scores
from coref.models.sources import fitting_sources
from coref.models.store import SavedModel, read_model
from coref.settings import TrialSettings
from coref.threads import use_one_thread
from sweeps.annotation.app import create_app
from tests.serving import serving

OTHERS = [
    *(f"gum-{genre}" for genre in ("academic", "court", "essay", "fiction")),
    *(f"gum-{genre}" for genre in ("letter", "podcast", "vlog", "whow")),
    "gicoref",
]
PLAN = {"strategy": "passages", "k": 60, "growth": 1.0, "m": None}
DOMAINS = {"litbank": "some", "friends": "people", "gum-voyage": "all"}
"""With the entities that their guidelines mark."""
SEEDS = range(5)
HOURS = 16
DRAWS = 40
"""Of the held-out passages, from those that a project set aside."""


def fit() -> None:
    """With the source models, and all the passages of each pool."""
    excess, reach, spread, differences = [], [], [], []
    for name in OTHERS:
        corpus, rows, whole = load_corpus(name), {}, {}
        splits = [corpus.split(seed, pool_words=40_000) for seed in SEEDS]
        model = _source(name, splits[0], CATALOGUE[name].entities).load()
        documents = [*{d.id: d for s in splits for d in (*s.pool, *s.evaluation)}.values()]
        predicted = Learner(model, ()).predict(model, [document.text for document in documents])
        for document, clusters in zip(documents, predicted, strict=True):
            whole[document.id] = count(document.clusters, clusters)
            rows[document.id] = list(_rows(document, clusters))
        table = np.array([row for own in rows.values() for row in own])
        excess.append(_f1(table) - _f1(list(whole.values())))
        reach.append(_reach(table))
        drawn = table[np.random.default_rng(0).integers(len(table), size=(2000, 6))].sum(1)
        spread.append(f1_scores(drawn[:, :16])["f1"].std() * drawn[:, 15].mean() ** 0.5)
        for split in splits:
            pool = np.array([row for document in split.pool for row in rows[document.id]])
            tested = _f1([whole[document.id] for document in split.evaluation])
            differences.append((_f1(pool) - tested, _reach(pool)))
    allowance = np.dot(excess, reach) / np.dot(reach, reach)
    remainder = np.array(differences) @ [1, -allowance]
    print(f"a passage's F1 is higher by {100 * min(excess):.1f} to {100 * max(excess):.1f} points")
    print(f"ALLOWANCE = {allowance:.3f}\nALLOWANCE_ERROR = {np.mean(remainder**2) ** 0.5:.3f}")
    print(f"USUAL_SPREAD = {np.mean(spread):.2f}")


def fit_gain() -> None:
    """Likewise for the gain from 400 labels, on the passages that they left alone."""
    spread, differences = [], []
    for name, seed in product(OTHERS, (0, 1)):
        split = load_corpus(name).split(seed, pool_words=12_000)
        source = _source(name, split, CATALOGUE[name].entities).load()
        learner, question = Learner(source, [d.text for d in split.pool]), PassageQuestion()
        places = question.open_passages(split.pool, ())
        order = np.random.default_rng(seed).permutation(places)
        *_, given = question.ask(GoldAnnotator(split.pool), Query(order, 400))
        model = learner.learn(given, TrialSettings())
        read = {(passage.document, passage.start) for passage in given.passages}
        unread = [(document, start) not in read for document, start, _ in places.tolist()]
        evaluator, tables, tested = Evaluator(split.evaluation, True), [], []
        for each in (source, model):
            found = map(_rows, split.pool, learner.predict(each, learner.texts))
            tables.append(np.array([row for rows in found for row in rows])[unread])
            tested.append(evaluator.score(learner.predict(each, evaluator.texts)).scores["f1"])
        before, after = tables
        drawn = np.random.default_rng(0).integers(len(after), size=(100, 6))
        gains = [gain(before[rows], after[rows]).value for rows in drawn]
        spread.append(np.var(gains) * 6 * after[:, 15].mean())
        differences.append(gain(before, after).value - (tested[1] - tested[0]))
    print(f"GAIN_SPREAD = {np.mean(spread) ** 0.5:.2f}")
    print(f"GAIN_ERROR = {np.mean(np.square(differences)) ** 0.5:.3f}")


def check(folder: str) -> None:
    for domain, entities in DOMAINS.items():
        cells: dict[str, list[Sequence[float]]] = defaultdict(list)
        for seed in SEEDS:
            split = load_corpus(domain).split(seed, pool_words=40_000)
            project = Path(folder, f"{domain}-{seed}")
            if not (project / "test.json").exists():
                shutil.rmtree(project, ignore_errors=True)
                _run(project, split, _source(domain, split, entities), seed)
            cycles = json.loads((project / "test.json").read_text())
            for measured in _measurements(Project(project), split, cycles):
                _judge(measured, cycles, cells)
        print(domain)
        for name, values in cells.items():
            print(
                f"  {name}: {np.round(np.mean(values, 0), 3).tolist()} ({len(values)})", flush=True
            )


def _run(folder: Path, split: Split, source: SavedModel, seed: int) -> None:
    """It starts with a vast budget, so that it sets aside a fifth of the pool to draw from."""
    settings = TrialSettings.model_validate(PLAN | {"hours": 1000, "seed": seed})
    project = _project(folder, split.pool, source, settings)
    project.advance()
    budget = {"settings": settings.model_copy(update={"hours": HOURS})}
    files.write_manifest(folder, project.manifest.model_copy(update=budget))
    gold, evaluator, cycles = GoldAnnotator(split.pool), Evaluator(split.evaluation, True), []
    while True:
        progress = project.advance()
        f1 = evaluator.score(project.assistant.loop(progress).predict(evaluator.texts)).scores["f1"]
        cycles.append({"hours": progress.spent.hours, "held_out": len(progress.held_out), "f1": f1})
        if Backlog(progress).is_closed:
            break
        while task := next(Backlog(project.progress()).open_tasks(), None):
            project.answer(_gold_reply(project, gold, task))
    (folder / "test.json").write_text(json.dumps(cycles))


def _measurements(
    project: Project, split: Split, cycles: list[dict]
) -> Iterator[list[Measurement]]:
    """For each draw, what the project would have shown after each cycle."""
    progress, random = project.progress(), np.random.default_rng(0)
    batches, reserved = [cycle.batch for cycle in progress.cycles], progress.reserved
    keys = [(task, within(task, split.pool[task.document].clusters)[0]) for task in reserved]
    for _ in range(DRAWS):
        drawn = [keys[row] for row in random.permutation(len(keys))]
        yield [
            measure(dict(drawn[: cycle["held_out"]]), batches[: number + 1], singletons=True)
            for number, cycle in enumerate(cycles)
            if number
        ]


def _judge(measured: list[Measurement], cycles: list[dict], cells: dict[str, list]) -> None:
    source, *later = cycles
    for each, cycle in zip(measured, later, strict=True):
        value, low, high = each.adapted
        row = low <= cycle["f1"] <= high, high - low, value - cycle["f1"]
        stage = "under 3" if cycle["hours"] < 3 else "over 3"
        cells[f"F1 at {stage} hours: covered, width, bias"].append(row)
        cells["F1: covered, width, bias"].append(row)
        cells["source: covered"].append(each.source.low <= source["f1"] <= each.source.high)
        _, low, high = each.gain
        cells["gain: covered, width"].append(
            (low <= cycle["f1"] - source["f1"] <= high, high - low)
        )
    stops = (
        c for m, c in zip(measured, later, strict=True) if m.recent and m.recent.has_stopped_paying
    )
    stop, end = next(stops, later[-1]), later[-1]
    saved, lost = end["hours"] - stop["hours"], end["f1"] - stop["f1"]
    cells["stopping: early, hours saved, F1 lost"].append((stop is not end, saved, lost))
    cells["to the end: hours, F1 gained"].append((end["hours"], end["f1"] - source["f1"]))


def wait() -> None:
    """CPU time from a batch's last answer to the next task, and requests' wall time meanwhile."""
    pool = load_corpus("litbank").split(0, pool_words=52_000).pool
    print(f"{sum(len(document.words) for document in pool):,} words")
    plans = {
        "people-places": PLAN | {"hours": HOURS},
        "all-entities": PLAN | {"hours": 4},
        "people-places ": {"strategy": "joint-ent"},
    }
    for source, plan in plans.items():
        with tempfile.TemporaryDirectory() as folder:
            settings = TrialSettings.model_validate(plan)
            project = _project(Path(folder), pool, read_model(source.strip()), settings)
            project.advance()
            waits, busy, idle = _waits(project, GoldAnnotator(pool))
        print(f"{source.strip()}, {settings.strategy}: CPU-seconds by labels, {waits}")
        print(f"  ms a request, median and most: {_summary(busy)} of wall time while it learns")
        print(f"  and {_summary(idle)} of CPU time from an answer to the next task", flush=True)


def _waits(project: Project, gold: GoldAnnotator) -> tuple[dict, list[float], list[float]]:
    """A batch's answers are stored at once, so no fit has a head start."""
    waits, busy, idle = {}, [], []
    sender = {"project": project.identity}
    with serving(create_app(project)) as client:
        while not Backlog(project.progress()).is_closed:
            task = Task(*client.post("/api/next", json=sender).json()["asked"]["task"])
            reply, started = _gold_reply(project, gold, task).model_dump(), time.process_time()
            client.post("/api/answer", json=sender | {"reply": reply}).raise_for_status()
            client.post("/api/next", json=sender).raise_for_status()
            idle.append(time.process_time() - started)
            while task := next(Backlog(project.progress()).open_tasks(), None):
                project.answer(_gold_reply(project, gold, task))
            started, phase = time.process_time(), "learning"
            while phase == "learning":
                asked = time.perf_counter()
                phase = client.post("/api/next", json=sender).json()["phase"]
                busy.append(time.perf_counter() - asked)
                time.sleep(0.4 * (phase == "learning"))
            labels = project.progress().spent_on_training.labels
            waits[labels] = round(time.process_time() - started, 1)
    return waits, busy, idle


def _summary(seconds: list[float]) -> str:
    return f"{1000 * np.median(seconds):.0f} and {1000 * max(seconds):.0f}"


def _project(
    folder: Path, pool: Sequence[Document], source: SavedModel, settings: TrialSettings
) -> Project:
    plan = files.ProjectSetup(settings=settings, held_out=0.2)
    files.create(folder, "corpus", [document.text for document in pool], {"": source}, plan)
    return Project(folder)


def _gold_reply(project: Project, gold: GoldAnnotator, task: Task) -> Reply:
    if task.kind == "span":
        return SpanReply(
            **gold.judge_span(task.document, task.span).model_dump(exclude={"searched_from"})
        )
    read = Answers(passages=project.progress().answers.passages * (task.kind != "held-out"))
    *_, answers = PassageQuestion().ask(gold, Query(np.array([task[:3]]), 10**6, earlier=read))
    links = tuple((label.span, label.antecedent) for label in answers.labels)
    return PassageReply(task=task, answer="confirmed", links=links)


def _source(name: str, split: Split, entities: str | None) -> SavedModel:
    return read_model(fitting_sources(entities, split.singletons, splits=[split])[0])


def _rows(document: Document, predicted: Sequence[Cluster]) -> Iterator[tuple[float, ...]]:
    for _, start, end in PassageQuestion().open_passages([document], ()).tolist():
        task = Task(0, start, end, "held-out")
        yield passage_row(within(task, document.clusters)[0], *within(task, predicted), True)


def _f1(rows: Sequence) -> float:
    return float(f1_scores(np.sum(rows, 0)[:16])["f1"])


def _reach(rows: np.ndarray) -> float:
    return rows[:, 16].sum() / rows[:, 17].sum()


if __name__ == "__main__":
    use_one_thread()
    {"fit": fit, "fit-gain": fit_gain, "check": check, "wait": wait}[sys.argv[1]](*sys.argv[2:])
