"""People, a model, and that model checked by people, at equal cost. docs/findings.md has the table.

    python -m benchmarks.annotators FOLDER

The model is a corpus's source, trained on 40% of its pool. The sweep's pool is the other documents.
"""

import sys
from dataclasses import replace
from pathlib import Path

import sweeps
from analysis import compare_plans
from analysis.names import duration, points
from benchmarks.findings import show
from coref.corpora import load_corpus
from coref.formats import write_documents
from coref.models.store import read_model
from coref.settings import TrainingSettings
from coref.threads import use_one_thread
from coref.training.supervised import train_on_split

SOURCES = {"stm": "general", "potsdam": "multilingual"}
HOURS = (0.25, 1, 4)


def prepare(folder: Path, name: str) -> None:
    """Write what is left of a corpus, and the model's predictions for it."""
    split = load_corpus(name).split(0)
    taught = round(0.4 * len(split.pool))
    source = read_model(SOURCES[name]).load()
    model = train_on_split(source, replace(split, pool=split.pool[:taught]), TrainingSettings(), 0)
    rest = [*split.pool[taught:], *split.evaluation]
    found = model.predict([document.text for document in rest])
    files = {
        f"{name}/train.jsonl": split.pool[taught:],
        f"{name}/test.jsonl": split.evaluation,
        f"model/{name}.jsonl": [replace(d, clusters=c) for d, c in zip(rest, found, strict=True)],
    }
    for path, documents in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(write_documents(documents, "jsonlines"), encoding="utf-8")


def main(folder: Path) -> None:
    use_one_thread()
    for name in SOURCES:
        if not (folder / "model" / f"{name}.jsonl").exists():
            prepare(folder, name)
    model = folder / "model"
    table = sweeps.run(
        name="annotators",
        domains=[folder / name for name in SOURCES],
        annotator=["gold", str(model), f"{model}(checked=true)"],
        baselines=str(model),
        **{"strategies": "random-passages", "k": 60, "growth": 1, "m": "all", "hours": max(HOURS)},
        **{"seeds": 3, "pool_words": 11_000, "ceiling": False, "log_models": False},
    )
    f1 = [compare_plans(table, hours=h).set_index(["domain", "annotator"]).final_f1 for h in HOURS]
    rows = ((*plan, *(points(at[plan]) for at in f1)) for plan in sorted(f1[0].index))
    show(("Corpus", "Annotator", *(duration(hours) for hours in HOURS)), rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
