"""Models, recipes, annotator error and hours, from a spec to cells."""

import shutil
import sys

import pytest

from coref.errors import ModelError, SettingsError
from coref.settings import PAPER_FINE_TUNING, FineTuning, TrainingSettings, TrialSettings
from ray_jobs.cells.protocol import CellState, Step
from ray_jobs.tracking.reader import read_sweep
from ray_jobs.tracking.recorder import describe_changes, recording
from sweeps.cli.app import main
from sweeps.planning.active import plan_active
from sweeps.results.recorded_cells import _find
from sweeps.results.tables import sweep_table
from sweeps.specs.active import TRIAL_AXES, ActiveSpec, as_plan
from sweeps.specs.choices import read_recipe, recipe_name
from sweeps.specs.loading import load_spec
from tests.ray_jobs.toys import store  # noqa: F401

SCORES = (
    "f1",
    "mention_f1",
    "muc_f1",
    "bcubed_f1",
    "ceafe_f1",
    "f1_with_singletons",
    "f1_without_singletons",
)


@pytest.fixture
def load(tmp_path):
    def load(text, **flags):
        (tmp_path / "spec.yaml").write_text(text)
        return load_spec(ActiveSpec, str(tmp_path / "spec.yaml"), flags).spec

    return load


@pytest.mark.parametrize(
    "typed",
    [
        "passages(words=120,links=document)",
        "[Passages( Links = Document, words = 120 )]",
        "['passages(words=120, links=\"document\")']",
        "{name: passages, words: 120, links: document}",
        "\n- name: passages\n  parameters: {words: 120, links: document}",
        "\n- passages:\n    words: 120\n    links: document",
    ],
)
def test_a_strategy_s_parameters_as_people_type_them(load, typed):
    assert load(f"strategies: {typed}").strategies == ("passages(links=document,words=120)",)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Threshold", FineTuning(method="threshold")),
        ("{link_freedom: 4}", FineTuning(link_freedom=4)),
        ("adapt(link-freedom=4)", FineTuning(method="adapt", link_freedom=4)),
        ("paper", PAPER_FINE_TUNING),
        *(
            (
                typed,
                FineTuning(
                    method="gradient", training=TrainingSettings(epochs=2, learning_rate=1e-4)
                ),
            )
            for typed in (
                "[gradient(epochs=2, learning_rate=1e-4)]",
                "{method: gradient, training: {epochs: 2, learning_rate: 1e-4}}",
                "{gradient: {epochs: 2, learning_rate: 0.0001}}",
            )
        ),
        *(
            (typed, FineTuning(method="my_code:Slow", parameters={"rate": 0.5, "tag": "Big"}))
            for typed in (
                "my_code:Slow(rate=0.5,tag=Big)",
                "\n- my_code:Slow: {rate: 0.5, tag: Big}",
            )
        ),
    ],
)
def test_a_recipe_as_people_type_it_has_a_name_that_reads_back(load, typed, expected):
    assert load(f"fine_tuning: {typed}").fine_tuning == (expected,)
    assert read_recipe(recipe_name(expected)) == expected


def test_error_rates_and_budgets(load):
    assert load("annotator_error: [0, 0.1, 10%, -0]").annotator_error == (0, 0.1)
    assert load("spans: 50", hours="2").hours == 2
    assert load("hours: 2", spans="50").hours is None
    with pytest.raises(SettingsError, match=r"line 4: unknown key.*did you mean `epochs`"):
        load("fine_tuning:\n  method: gradient\n  training:\n    epoch: 2")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--fine-tuning adpat", "did you mean adapt"),
        ("--fine-tuning adapt(freedom=2)", "--fine-tuning: unknown key"),
        ("--fine-tuning adapt(link_freedom=-1)", "at least 0"),
        ("--fine-tuning threshold(epochs=2)", "no effect"),
        ("--fine-tuning nowhere:recipe", "No module named 'nowhere'"),
        ("--strategy passages(words=120", "name(key=value"),
        ("--strategy passages(word=120)", "has no parameter word"),
        ("--annotator-error 10", "such as 0.1 or 10%"),
        ("--hours 2 --spans 50", "not both"),
        ("--hours 0", "greater than 0"),
        ("--hours 1e9", "lower `hours`"),
        ("--model default default-c2f --rollback 2", "'default-c2f' is C2F"),
    ],
)
def test_mistakes_exit_2(capsys, flags, message):
    assert main(["al", *flags.split(), "--dry-run"]) == 2
    assert message in capsys.readouterr().err


def planned(folders=(), **keys):
    values = {"name": "grid", "domains": "sample-quiz", "strategies": "random", "seeds": 1}
    values |= {"model": "ontonotes-rules", "fine_tuning": "adapt", "ceiling": False}
    return plan_active(ActiveSpec.model_validate(values | keys), folders)


def finish(**keys):
    """Stores the grid's cells as finished, with made-up scores."""
    plan = planned(**keys)
    cells = [cell.description for cell in plan.cells]
    counts = dict.fromkeys(("cycle", "spans", "documents_read", "words_read", "seconds"), 0)
    steps = (Step(metrics=counts | dict.fromkeys(SCORES, 0.5), time=1),)
    with recording(plan.name, cells) as recorder:
        for cell in cells:
            recorder.write(CellState(description=cell, status="FINISHED", steps=steps))
        recorder.flush()


def plans(name="grid"):
    return sorted(sweep_table(name)[["model", "fine_tuning", "annotator_error"]].itertuples(False))


def test_every_combination_is_a_cell_with_a_name_of_its_own():
    axes = {"model": ["ontonotes-rules", "ontonotes-rules-c2f"], "annotator_error": [0, 0.1]}
    cells = planned(**axes, fine_tuning=["adapt", "adapt(link_freedom=2)"], ceiling=True).cells
    assert (
        len({c.description.identity for c in cells})
        == len({c.description.name for c in cells})
        == 8 + 2
    )
    last = cells[7]
    assert last.description.name == (
        "sample-quiz random k=50 m=5 model=ontonotes-rules-c2f fine_tuning=adapt(link_freedom=2.0) "
        "annotator_error=0.1 seed=0"
    )
    assert (last.settings.fine_tuning.link_freedom, last.settings.annotator_error) == (2, 0.1)
    assert last.stage.source.model.value.settings.architecture == "c2f"


def test_launches_add_up_along_an_axis_until_the_budget_changes(store):  # noqa: F811
    finish()
    finish(model="ontonotes-rules-c2f")
    finish(fine_tuning="adapt(link_freedom=2)", annotator_error=0.1)
    three = [
        ("ontonotes-rules", "adapt", 0),
        ("ontonotes-rules", "adapt(link_freedom=2.0)", 0.1),
        ("ontonotes-rules-c2f", "adapt", 0),
    ]
    assert plans() == three
    logged = {(r.params["model"], r.params["fine_tuning"]) for r in read_sweep("grid").runs}
    assert logged == {plan[:2] for plan in three}
    for change, cause in ({"hours": 1}, "the budget"), ({"span_seconds": 9}, "the prices"):
        cells = [cell.description for cell in planned(fine_tuning="threshold", **change).cells]
        assert f"{cause}. 3 earlier cells" in describe_changes(read_sweep("grid"), cells)
    finish(fine_tuning="threshold", spans=100)
    assert plans() == [("ontonotes-rules", "threshold", 0)]
    finish()
    assert plans() == three


def test_a_model_is_its_contents_and_goes_by_its_latest_name(store, train_small, tmp_path):  # noqa: F811
    mine, old = (str(tmp_path / name) for name in ("mine.bin", "old.bin"))
    shutil.copy(train_small("icoref"), mine)
    finish(model=["ontonotes-rules", mine])
    finish(name="other", model=mine)
    shutil.copy(mine, old)
    with pytest.raises(ModelError, match="are the same model"):
        planned(model=[mine, old])
    shutil.copy(train_small("c2f"), mine)
    finish(model=mine)
    assert read_sweep("grid").progress == (2, 2)
    assert len({model for model, *_ in plans(["grid", "other"]) if "mine.bin@" in model}) == 2
    finish(model=old)
    assert [model for model, *_ in plans()] == ["mine.bin", "old.bin", "ontonotes-rules"]
    assert plans(["grid", "other"]) == plans()
    grid = read_sweep("grid")
    assert _find(grid, "random model=ontonotes-rules").params["model"] == "ontonotes-rules"
    assert (
        _find(grid, "model=old.bin").params["model_hash"]
        == read_sweep("other").runs[0].params["model_hash"]
    )
    with pytest.raises(SettingsError, match="fits 3 trials"):
        _find(grid, "random seed=0")


def test_sweeps_that_differ_in_something_else_are_not_confused(store, capsys):  # noqa: F811
    finish()
    finish(name="shorter", spans=100)
    finish(name="third", spans=100, fine_tuning="threshold")
    assert main(["results", "grid", "shorter"]) == 2
    assert "differ in the budget, which is no axis" in capsys.readouterr().err
    assert main(["results", "grid", "third"]) == 0
    printed = capsys.readouterr()
    assert "also differ in the budget" in printed.err
    assert "threshold" in printed.out


def test_a_recipe_s_source_is_part_of_its_cells_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])

    def cells(body):
        (tmp_path / "edited_recipe.py").write_text(f"def fit(source, annotations, context): {body}")
        return planned([tmp_path], fine_tuning=["adapt", "edited_recipe:fit"], rollback=0).cells

    before, after = cells("return source"), cells("return source  # edited")
    changed = [
        new for old, new in zip(before, after, strict=True) if old.description != new.description
    ]
    assert [cell.description.kind for cell in changed] == ["trial", "online"]
    assert all(b"edited" in cell.code[0].files["edited_recipe.py"] for cell in changed)


def test_a_table_never_mixes_two_encodings(store):  # noqa: F811
    finish(encoding="exact")
    (cell,) = planned().cells
    assert cell.stage.quick and not planned(encoding="exact").cells[0].stage.quick
    assert "the encoding. 1 earlier" in describe_changes(read_sweep("grid"), [cell.description])
    finish(fine_tuning="threshold")
    assert [recipe for _, recipe, _ in plans()] == ["threshold"]


def test_a_spec_and_the_axes_have_the_defaults_of_a_trial():
    spec, trial = ActiveSpec(strategies=TrialSettings().strategy), TrialSettings()
    assert list(spec.trial_settings(spec.domains[0])) == [trial]
    assert as_plan(trial, *spec.model).run_name == f"{trial.strategy} k={trial.k} m={trial.m}"


OTHER_VALUES = {
    **{"strategy": "badge", "k": 7, "m": 2, "fine_tuning": "threshold", "annotator_error": 0.1},
    **{"growth": 1, "spans": 9, "hours": 1, "document_rule": "first-distinct"},
    "annotator": "http://127.0.0.1:1/v1(model=m)",
}


def test_every_setting_of_a_trial_is_in_its_cell_s_identity():
    changes = [{ActiveSpec.key(name): value} for name, value in OTHER_VALUES.items()]
    changes += [{}, {"seeds": [1]}, {"span_seconds": 9}]
    assert {*OTHER_VALUES, "seed", "costs"} == TrialSettings.model_fields.keys()
    assert len({planned(**keys).cells[0].description.identity for keys in changes}) == len(changes)


@pytest.mark.parametrize(
    ("command", "axis"),
    [("al", axis) for axis in TRIAL_AXES]
    + [("tune", axis) for axis in TRIAL_AXES if axis != "annotator"],
)
def test_every_axis_is_a_flag_of_a_sweep_and_of_a_search(capsys, without_samples, command, axis):
    usual = as_plan(TrialSettings(), "").params[axis]
    flags = [f"--{axis.replace('_', '-')}", usual, str(OTHER_VALUES[axis])]
    flags += ["--strategy", "random"] * (axis != "strategy")
    assert main([command, *flags, "--domain", "sample-quiz", "--seeds", "1", "--dry-run"]) == 0
    assert ": 3 cells" in capsys.readouterr().out  # The third is the ceiling, or `as given`.
