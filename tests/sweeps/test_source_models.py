"""Which source models a sweep accepts, and `--model auto`."""

import io
from dataclasses import replace

import pandas as pd
import pytest

from analysis import penalty_matrix
from analysis.tables.tidy import tidy
from coref.corpora import load_corpus
from coref.document import Document
from coref.formats import write_documents
from coref.models.cards import CARDS
from coref.models.sources import relation, with_lineage
from coref.models.store import Origin, read_model, save_model
from coref.training.supervised import dev_f1
from ray_jobs.cells.active import CHOSEN_SOURCE
from ray_jobs.cells.protocol import CellState, Step
from ray_jobs.cells.workspace import Workspace
from ray_jobs.cluster.resources import Allocation
from ray_jobs.tracking.reader import read_sweep
from ray_jobs.tracking.recorder import recording
from sweeps.cli.app import main
from sweeps.planning.active import plan_active
from sweeps.results.recorded_cells import _find
from sweeps.results.tables import sweep_table
from sweeps.specs.active import ActiveSpec
from tests.ray_jobs.toys import store  # noqa: F401
from tests.sweeps.test_axes import SCORES

pytestmark = pytest.mark.slow


@pytest.fixture
def trained_on_quiz(small_model, tmp_path):
    """A file that says where it was trained: on the pool of seed 0."""
    path = tmp_path / "quiz.safetensors"
    pool = load_corpus("sample-quiz").split(0).pool
    origin = with_lineage(Origin(trained_on="sample-quiz"), None, pool)
    save_model(read_model(small_model).load(), path, origin)
    return str(path)


def planned(**keys):
    values = {"domains": "sample-quiz", "strategies": "ment-ent", "seeds": 1, "ceiling": False}
    return plan_active(ActiveSpec.model_validate(values | keys))


@pytest.mark.parametrize(
    "command",
    [
        "al --domain sample-quiz --seeds 2",
        "al --domain copy.jsonlines --seeds 2",
        "online --domain sample-quiz --system icoref --seeds 2",
        "tune --domain sample-quiz --seeds 1",
    ],
)
def test_a_source_that_saw_a_scored_document_is_refused(
    trained_on_quiz, tmp_path, monkeypatch, capsys, command
):
    monkeypatch.chdir(tmp_path)
    documents = load_corpus("sample-quiz").documents
    (tmp_path / "copy.jsonlines").write_text(write_documents(documents, "jsonlines"))
    assert main([*command.split(), "--model", trained_on_quiz, "--dry-run"]) == 2
    assert "was trained on documents that it would be scored on" in capsys.readouterr().err


def test_a_source_from_the_same_corpus_is_tagged(trained_on_quiz):
    cells = planned(model=trained_on_quiz, domains=["sample-quiz", "sample-dialogue"]).cells
    assert [cell.description.tags["sibling"] for cell in cells] == ["true", "false"]


@pytest.mark.parametrize(
    ("declared", "guidelines"),
    [
        ({}, "all-entities"),
        ({"singletons": False}, "ontonotes-rules"),
        ({"entities": "some"}, "people-places"),
        ({"entities": "People"}, "characters"),
        (
            {"entities": "all", "domains": {"corpus": "sample-quiz", "entities": "some"}},
            "people-places",
        ),
    ],
)
def test_auto_starts_from_the_declared_guidelines(declared, guidelines):
    (cell,) = planned(model="auto", **declared).cells
    first = next(iter(cell.stage.choices))
    assert CARDS[first].guidelines.name == guidelines
    assert cell.stage.source.model.value.fingerprint == read_model(first).fingerprint
    (fixed,) = planned(**declared).cells
    assert list(fixed.stage.choices) == [first]
    assert fixed.description.identity != cell.description.identity
    assert planned(model="declared", **declared).cells[0].description == fixed.description


def test_default_is_one_plan_that_names_each_domain_s_source(store, capsys):  # noqa: F811
    domains = ["sample-quiz", {"corpus": "sample-dialogue", "entities": "people"}]
    plan = planned(domains=domains, model=["default", "ontonotes-rules"], name="mixed")
    cells = [cell.description for cell in plan.cells]
    assert [(cell.name, cell.chosen["source"]) for cell in cells[1:3]] == [
        ("sample-quiz ment-ent k=50 m=5 model=ontonotes-rules seed=0", "ontonotes-rules"),
        (
            "sample-dialogue ment-ent k=50 m=5 source=general-characters seed=0",
            "general-characters",
        ),
    ]
    with recording(plan.name, cells) as recorder:
        for cell, own in zip(plan.cells, cells, strict=True):
            metrics = dict.fromkeys(("documents_read", "words_read", "seconds"), 0)
            metrics |= dict.fromkeys(SCORES, 0.5) | dict.fromkeys(
                [CHOSEN_SOURCE][: len(cell.stage.choices)], 0
            )
            steps = [Step(metrics=metrics | {"cycle": n, "spans": n}, time=1) for n in (0, 1)]
            recorder.write(CellState(description=own, status="FINISHED", steps=steps))
        recorder.flush()
    table = tidy(sweep_table("mixed"))
    assert set(table[["domain", "model", "source"]].itertuples(False)) == {
        ("sample-quiz", "default", "general"),
        ("sample-dialogue", "default", "general-characters"),
        *(
            (name, "ontonotes-rules", "ontonotes-rules")
            for name in ("sample-quiz", "sample-dialogue")
        ),
    }
    assert list(penalty_matrix(table, compare="model").names) == ["default", "ontonotes-rules"]
    assert main(["results", "mixed"]) == 0
    assert "sample-dialogue: source model general-characters," in capsys.readouterr().out
    sweep = read_sweep("mixed")
    for words in ("sample-quiz ment-ent k=50 m=5 seed=0", "source=general fine_tuning=head"):
        assert _find(sweep, words).params["source"] == "general"


def test_default_passes_over_a_source_that_saw_the_corpus(mirror):
    cells = planned(domains=["litbank", "friends", "gum-court"]).cells
    assert [cell.description.chosen["source"] for cell in cells] == [
        "people-places",
        "general-characters",
        "all-entities",
    ]


@pytest.mark.parametrize(
    ("model", "first", "count"),
    [
        ("default", "general-masked", 1),
        ("default-c2f", "general-masked-c2f", 1),
        ("auto", "general-masked", 4),
    ],
)
def test_train_mask_takes_the_masked_variants_of_the_sources_that_fit(model, first, count):
    (cell,) = planned(model=model, train_mask="masked").cells
    choices = cell.stage.choices
    assert (next(iter(choices)), len(choices)) == (first, count)
    assert {each.model.value.settings.encoder.mask for each in choices.values()} == {"masked"}


def test_another_language_gets_the_multilingual_model_unless_one_is_named(tmp_path, caplog):
    words = ["Die", "Köchin", "hat", "ihre", "Pfanne", "verloren", "und", "sucht", "noch"]
    documents = [Document(f"{n}", [[*words, f"{n}"]], (), [[(0, 1), (3, 3)]]) for n in range(3)]
    german = tmp_path / "german.jsonlines"
    german.write_text(write_documents(documents, "jsonlines"))
    plan = planned(domains=str(german))
    assert plan.cells[0].description.chosen["source"] == "multilingual"
    mixed = planned(domains=[str(german), "sample-quiz"], singletons=True).cells
    assert [list(cell.stage.choices) for cell in mixed] == [["multilingual"], ["general"]]
    assert "poor results" not in caplog.text
    planned(domains=str(german), model="general", seeds=2)
    assert caplog.text.count("the language is de, which the model general is not known") == 1


def test_auto_logs_its_choices_and_its_cells_are_rebuilt(store, corefsweep_home, tmp_path, capsys):  # noqa: F811
    """The guidelines are declared wrongly, so the labels must choose another source."""
    (corefsweep_home / "cache").mkdir(exist_ok=True)
    (tmp_path / "home" / "cache").symlink_to(corefsweep_home / "cache")
    plan = planned(model="auto", entities="some", strategies="whole-doc", k=60, spans=60)
    (cell,) = plan.cells
    workspace = Workspace({need.key: need.value for need in cell.needs}.get, Allocation(1, 0))
    steps = [event for event in cell.steps(workspace, (), ()) if isinstance(event, Step)]
    with recording(plan.name, [cell.description]) as recorder:
        recorder.write(CellState(description=cell.description, status="FINISHED", steps=steps))
        recorder.flush()

    assert main(["results", plan.name, "--csv"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert (set(table.model), set(table.fine_tuning)) == ({"auto"}, {"head"})
    assert [CARDS[name].guidelines.name for name in table.source] == [
        "people-places",
        "all-entities",
    ]
    assert main(["results", plan.name]) == 0
    assert f"the labels chose {table.source[1]} in 1 of 1" in capsys.readouterr().out

    output = tmp_path / "rebuilt.safetensors"
    assert (
        main(["train", "--sweep", plan.name, "--cell", "model=auto", "--output", str(output)]) == 0
    )
    rebuilt, split = read_model(output), cell.stage.split.value
    assert relation(rebuilt, "private", replace(split, evaluation=split.pool)) == "saw-evaluation"
    assert rebuilt.origin.parent == read_model(table.source[1]).fingerprint
    assert dev_f1(replace(split, dev=split.evaluation), rebuilt.load()) == pytest.approx(
        table.f1[1], abs=1e-3
    )


@pytest.mark.parametrize(
    ("command", "code", "said"),
    [
        ("al --model auto default --rollback 2 --strategy random --seeds 2", 0, " auto, default\n"),
        ("tune --model auto default", 0, "3 cells"),
        ("al paper --model auto", 2, "leave `model_preset` out"),
        ("online --model auto", 2, "by a trial's labels"),
    ],
)
def test_auto_in_other_sweeps(capsys, without_samples, command, code, said):
    assert main([*command.split(), "--domain", "sample-quiz", "--dry-run"]) == code
    assert said in "".join(capsys.readouterr())
