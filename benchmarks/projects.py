"""Labelling projects with a simulated annotator: their F1, their verdict, and their waits.

python -m benchmarks.projects fit | fit-gain  the constants of `measuring.accuracy`
python -m benchmarks.projects check FOLDER    results are kept in FOLDER, so that it resumes
python -m benchmarks.projects wait
"""

import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from coref.active.annotators.gold import GoldAnnotator
from coref.active.answers import Answers
from coref.active.evaluator import Evaluator
from coref.active.learner import Learner
from coref.active.questions import PassageQuestion, Query
from coref.annotation.backlog import Backlog
from coref.annotation.measuring.accuracy import gain, measure, passage_row, rows_of, score, within
from coref.annotation.measuring.held_out import predictions
from coref.annotation.measuring.verdict import SOURCE, verdict
from coref.annotation.project import Project
from coref.annotation.storage import folder as files
from coref.annotation.storage.events import Batch, Prediction
from coref.annotation.tasks import PassageReply, Reply, SpanReply, Task
from coref.corpora import CATALOGUE, Split, load_corpus
from coref.corpora.division import hold_out
from coref.corpora.groups import groups
from coref.document import Cluster, Document
from coref.metrics import count, f1_scores
from coref.models.sources import fitting_sources
from coref.models.store import SavedModel, read_model
from coref.settings import FineTuning, TrialSettings
from coref.storage import atomic_path
from coref.threads import use_one_thread
from sweeps.annotation.app import create_app
from tests.serving import serving

OTHERS = [
    *(f"gum-{genre}" for genre in ("academic", "court", "essay", "fiction")),
    *(f"gum-{genre}" for genre in ("letter", "podcast", "vlog", "whow")),
    "gicoref",
]
PLAN = {"strategy": "passages", "k": 60, "growth": 1.0, "m": None}
SEEDS = range(5)
HOURS = 16

CHECKED = {"stm": 21_000, "gum-voyage": 21_000, "craft": 21_000, "friends": 21_000, "enron": 17_000}
"""With the words of each pool. No test document is read."""
BUDGETS, PROJECTS = (1, 4), 4
WITH_ENCODER = [(corpus, 0, 1) for corpus in CHECKED]
"""The projects that also try `encoder`, which is slow, by corpus, seed and hours."""
DRAWS = 40
"""Of the held-out passages, from the documents that a project set aside."""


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
    """How often a project's intervals, its verdict and its choice of model are right."""
    runs = []
    for corpus, seed in product(CHECKED, range(PROJECTS)):
        for hours in BUDGETS:
            path = Path(folder, f"{corpus}-{seed}-{hours}.json")
            if not path.exists():
                with atomic_path(path) as temporary:
                    temporary.write_bytes(_RUN.dump_json(_run(corpus, seed, hours)))
            run = _RUN.validate_json(path.read_bytes())
            runs += ({"corpus": corpus, "hours": hours} | row for row in _draws(run))
    table, show = pd.DataFrame(runs), partial(print, end="\n\n")
    gained, leads = table["head"] - table[SOURCE], table["gain"] > 0
    says = pd.get_dummies(table["verdict"], dtype=float)
    figures = says.assign(
        true_gain=gained,
        wrong=(table["verdict"] != "label-more") & (leads != (gained > 0)),
        f1_covered=table["f1_covered"],
        gain_covered=table["gain_covered"],
        width=table["width"],
        leader_gains=gained * leads,
        held_out=table["held_out"],
    )
    for by in (["hours", "corpus"], ["hours"]):
        show((100 * figures.groupby([table[key] for key in by]).mean()).round(1).to_string())
    show("Where labels hurt\n", (100 * figures[gained < 0].mean()).round(1).to_string())
    print("projects where they hurt:", (gained < 0).sum() // DRAWS, "of", len(table) // DRAWS)
    close = gained.abs() < 0.05
    for share in np.arange(0, 1.01, 0.1):
        clear, right = table["share"] > share, leads == (gained > 0)
        print(
            f"share {share:.1f}: decides {clear.mean():.0%}, rightly {right[clear].mean():.0%};"
            f" within 5 points {clear[close].mean():.0%} and {right[clear & close].mean():.0%}"
        )
    three = table.dropna(subset="encoder").groupby("corpus")[[SOURCE, "head", "encoder", "chosen"]]
    show((100 * three.mean()).round(1).to_string())


@dataclass
class _Run:
    """A finished project: every passage of its held-out documents, and F1 on unseen ones."""

    labelled: int
    held_out_share: float
    singletons: bool
    keys: list[tuple[Cluster, ...]]
    predictions: dict[str, list[Prediction]]
    f1: dict[str, float]


_RUN = TypeAdapter(_Run)


def _run(corpus: str, seed: int, hours: int) -> _Run:
    """The project has one cycle, and a third of the pool's documents is kept from it."""
    split = load_corpus(corpus).split(0, pool_words=CHECKED[corpus])
    pool, unseen = hold_out(split.pool, groups(split.pool), 1 / 3, seed, "unseen")
    split = replace(split, pool=pool, dev=(), evaluation=unseen)
    source = _source(corpus, split, CATALOGUE[corpus].entities)
    plan = {"strategy": "passages", "k": 10_000, "m": None, "hours": hours, "seed": seed}
    with tempfile.TemporaryDirectory() as folder:
        settings, gold = TrialSettings.model_validate(plan), GoldAnnotator(pool)
        project = _project(Path(folder), pool, source, settings, split.singletons)
        while tasks := list(Backlog(progress := project.advance()).open_tasks()):
            for task in tasks:
                project.answer(_gold_reply(project, gold, task))
        kept = (progress.passages_of(n, "held-out") for n in progress.held_out_documents)
        passages = [*dict.fromkeys([*progress.reserved, *chain.from_iterable(kept)])]
        evaluator, found, f1 = Evaluator(unseen, split.singletons), {}, {}
        for recipe in ("head", "encoder")[: 1 + ((corpus, seed, hours) in WITH_ENCODER)]:
            loop = project.assistant.loop(progress, FineTuning(method=recipe))
            found[recipe] = list(predictions(loop, passages))
            for name, model in {SOURCE: loop.learner.source, recipe: loop.model}.items():
                if name not in f1:
                    predicted = loop.learner.predict(model, evaluator.texts)
                    f1[name] = evaluator.score(predicted).scores["f1"]
    keys = [within(task, pool[task.document].clusters)[0] for task in passages]
    share = 1 - progress.spent_on_training.hours / progress.spent.hours
    return _Run(len(progress.held_out), share, split.singletons, keys, found, f1)


def _draws(run: _Run) -> Iterator[dict[str, object]]:
    """What the project would have said, had it drawn other passages of its held-out documents."""
    random, found = np.random.default_rng(0), run.predictions["head"]
    batch = Batch(size=0, budget=0, labels=1, predictions=tuple(found))
    for _ in range(DRAWS):
        drawn = random.permutation(len(found))[: run.labelled]
        keys = {found[row].task: run.keys[row] for row in drawn}
        if not (measured := measure(keys, [batch], run.singletons)):
            yield run.f1 | {"verdict": verdict(None)}
            continue
        scores = {SOURCE: measured.source.value} | {
            recipe: score(rows_of(keys, own, run.singletons, source=False)).value
            for recipe, own in run.predictions.items()
        }
        (_, low, high), (value, least, most) = measured.adapted, measured.gain
        yield run.f1 | {
            "verdict": verdict(measured),
            "gain": value,
            "share": abs(value) / (most - value),
            "f1_covered": float(low <= run.f1["head"] <= high),
            "gain_covered": float(least <= run.f1["head"] - run.f1[SOURCE] <= most),
            "width": high - low,
            "held_out": run.held_out_share,
            "chosen": run.f1[max(scores, key=scores.__getitem__)],
        }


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
    folder: Path,
    pool: Sequence[Document],
    source: SavedModel,
    settings: TrialSettings,
    singletons: bool = True,
) -> Project:
    plan = files.ProjectSetup(settings=settings, held_out=0.2, singletons=singletons)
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
