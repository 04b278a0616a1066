import pytest

from coref.active.evaluator import Evaluator
from coref.corpora import load_corpus
from coref.models.store import read_model
from sweeps.cli.app import main
from tests.sweeps.end_to_end.project import rows_of

pytestmark = pytest.mark.slow

CELL = "notes ment-ent k=5 m=2 seed=0"


@pytest.fixture
def rebuild(undisturbed, tmp_path):
    project = undisturbed.project

    def run(*flags, corpus=project.folder / "notes.jsonlines", cell=CELL):
        arguments = ["train", corpus, "--sweep", "study", "--cell", cell, *flags]
        return main([str(each) for each in (*arguments, "--output", tmp_path / "model") if each])

    with project.active():
        yield run


@pytest.mark.parametrize("cycle", ["0", "2"])
def test_a_rebuilt_model_scores_what_its_cycle_scored(undisturbed, rebuild, tmp_path, cycle):
    folder = undisturbed.project.folder
    assert rebuild("--model", folder / "model.safetensors", "--cycle", cycle) == 0
    evaluator = Evaluator(load_corpus(folder / "notes.jsonlines").split(0).evaluation, True)
    clusters = read_model(tmp_path / "model").load().predict(evaluator.texts)
    recorded = rows_of(undisturbed.table, "ment-ent").f1
    assert recorded[0] != recorded[2]
    assert evaluator.score(clusters).scores["f1"] == pytest.approx(recorded[int(cycle)])


def test_other_inputs_than_the_cell_s_are_refused(undisturbed, rebuild, capsys):
    model = "--model", undisturbed.project.folder / "model.safetensors"
    for flags, given, cause in [
        (("--model", "default"), {}, "give that very file with --model"),
        (model, {"corpus": "sample-quiz"}, "not the data that the cell ran on"),
        (model, {"cell": "another"}, "has no trial 'another'"),
        ((*model, "--cycle", "9"), {}, "recorded 4 cycles"),
    ]:
        assert rebuild(*flags, **given) == 2
        assert cause in capsys.readouterr().err


def test_the_inputs_are_found_where_the_sweep_had_them_and_asked_for_once_moved(
    undisturbed, rebuild, capsys
):
    assert rebuild(corpus=None) == 0
    corpus = undisturbed.project.folder / "notes.jsonlines"
    moved = corpus.rename(corpus.with_name("moved.jsonlines"))
    try:
        assert rebuild(corpus=None) == 2
        assert "give its path" in capsys.readouterr().err
        assert rebuild(corpus=moved) == 0
    finally:
        moved.rename(corpus)
