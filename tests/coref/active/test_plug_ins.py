from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from coref.active.simulation import Simulation
from coref.active.strategies import load_strategy
from coref.corpora import load_corpus
from coref.errors import CorefsweepError, SettingsError, StrategyError
from coref.models.store import read_model
from coref.parameters import join_call, split_call
from coref.settings import FineTuning, ModelSettings, TrialSettings
from coref.training.recipes import load_recipe


@pytest.fixture(scope="module")
def simulation(small_model):
    split = load_corpus("sample-dialogue").split(0, pool_documents=8)
    return Simulation(read_model(small_model).load(), split)


def given_rows(pool, k, m, random, rows=(0,)):
    return rows


def by_end(pool, random, sign: int = 1):
    return sign * pool.spans[:, 2]


def shifted(source, annotations, context, by: float = 0):
    model = deepcopy(source)
    model.mention_output.bias += by
    return model


def forgetful(source, annotations, context):
    pass


def test_strategies_take_parameters(simulation):
    def ends(strategy):
        _, cycle = simulation.run(TrialSettings(strategy=f"{__name__}:{strategy}", k=3, spans=3))
        return [label.span[1] for label in cycle.labels]

    assert max(ends("by_end(sign=-1)")) < 3 < min(ends("by_end"))
    assert len(ends("given_rows(rows=[4, 2])")) == 2


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("[]", "chose nothing"),
        ("[0.5]", "list of positions"),
        ("[-1]", "outside"),
        ("[1, 1]", "twice"),
        ("[0, 1, 2, 3]", "k is 3"),
        ("[0, 200]", "m is 1"),
    ],
)
def test_a_batch_that_breaks_the_contract_is_refused(simulation, rows, cause):
    settings = TrialSettings(strategy=f"{__name__}:given_rows(rows={rows})", k=3, m=1)
    with pytest.raises(StrategyError, match=cause):
        list(simulation.run(settings))


@pytest.mark.parametrize(
    ("strategy", "cause"),
    [
        ("passages(length=3)", "no parameter length; it takes words, links"),
        ("passages(words=0)", "words of the strategy passages: .*greater than 0"),
        ("passages(words)", "name\\(key=value"),
        ("badge(correct=yes,correct=no)", "twice"),
        (f"{__name__}:by_end(sign=up)", "valid integer"),
        (f"{__name__}:by_end(size=1)", "it takes sign"),
    ],
)
def test_a_wrong_parameter_is_named(strategy, cause):
    with pytest.raises(CorefsweepError, match=cause):
        load_strategy(strategy)


scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text()


@given(st.dictionaries(st.sampled_from(["a", "b_c"]), scalars | st.lists(st.integers())))
def test_parameters_read_back_as_written(parameters):
    assert split_call(join_call("mine:f", parameters)) == ("mine:f", parameters)


def test_a_recipe_plugs_in_with_its_parameters(simulation):
    def trial(name, **parameters):
        recipe = FineTuning(method=f"{__name__}:{name}", parameters=parameters)
        settings = TrialSettings(k=5, spans=5, fine_tuning=recipe)
        return [record.evaluation.scores["f1"] for record in simulation.run(settings)]

    start, same = trial("shifted")
    assert start == same > trial("shifted", by=-99)[1] == 0
    with pytest.raises(SettingsError, match="must return a model, not NoneType"):
        trial("forgetful")


def test_an_unknown_recipe_or_linker_is_an_error():
    with pytest.raises(SettingsError, match="did you mean adapt"):
        load_recipe(FineTuning(method="adopt"))
    with pytest.raises(ValidationError, match="did you mean icoref"):
        ModelSettings(architecture="icorf")


@pytest.mark.parametrize("strategy", ["ment-ent(correct=true)", "whole-doc", "passages"])
def test_a_budget_in_hours_is_spent_and_never_passed(simulation, strategy):
    settings = TrialSettings(strategy=strategy, k=20, spans=1, hours=0.3)
    records = list(simulation.run(settings))
    assert 0.3 - 90 / 3600 < records[-1].hours <= 0.3
    assert list(simulation.run(settings, records)) == []
