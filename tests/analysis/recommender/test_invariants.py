"""What holds of the advice for every domain, budget and probe."""

import re
import shlex

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from analysis import compare_plans
from analysis.names import points
from analysis.recommender.adviser import Adviser, ask
from analysis.recommender.decision import Target
from analysis.recommender.wording import Paths
from coref.models.cards import CARDS
from coref.models.sources import fitting_sources
from sweeps.cli.advice.advice_text import describe
from tests.analysis.recommender.made_up import probe

ROUNDING = 2e-4

requests = st.builds(
    lambda budget, **rest: ask(**budget, **rest),
    st.one_of(
        st.fixed_dictionaries({"hours": st.integers(1, 2000).map(lambda n: n / 100)}),
        st.fixed_dictionaries({"spans": st.integers(1, 4000)}),
    ),
    point_hours=st.sampled_from([0.2, 20, 1000]),
    entities=st.sampled_from([None, "all", "some", "people"]),
    singletons=st.sampled_from([None, True, False]),
)
probes = st.builds(
    lambda mentions, scores: probe(mentions, **scores),
    st.integers(1, 400),
    st.fixed_dictionaries(dict.fromkeys(fitting_sources(), st.floats(0, 1))),
)


@pytest.fixture(scope="module")
def adviser():
    """The shipped evidence, whatever other tests have added to their home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("analysis.recommender.adviser.own_evidence", list)
        return Adviser()


def check(advice, request, entities, singletons):
    # The gain is counted from where the chart starts, and is never advised if it is negative.
    assert advice.outlook[0].f1 == advice.curve[0].f1 == advice.start_f1
    assert advice.expected_gain == pytest.approx(advice.expected_f1 - advice.start_f1, abs=1e-9)
    assert advice.interval[0] <= advice.expected_gain <= advice.interval[1]
    is_as_it_is = advice.command.startswith("corefsweep predict")
    assert advice.expected_gain == 0 if is_as_it_is else advice.expected_gain > 0
    assert advice.label_nothing == ("is not worth it" in advice.verdict) >= is_as_it_is

    # The command carries the guidelines.
    words = shlex.split(advice.command)
    assert ("--no-singletons" in words) == (singletons is False)
    if entities and not is_as_it_is:
        assert words[words.index("--entities") + 1] == entities

    # The headline, the chart and the table agree at the user's budget.
    budget = request.budget
    [point] = [p for p in advice.outlook if getattr(p, budget.unit) == budget.amount]
    for shown in (point, advice.curve[-1]):
        assert (shown.f1, shown.gain) == (advice.expected_f1, advice.expected_gain)
        assert shown.f1_interval == advice.f1_interval
    assert [p.f1 for p in advice.outlook] == sorted(p.f1 for p in advice.outlook)
    assert points(advice.expected_f1) in advice.verdict and not re.search(r"\. ", advice.verdict)
    assert is_as_it_is or points(advice.expected_gain, signed=True) in advice.verdict
    assert "stop paying" not in advice.verdict or advice.stop_hours == advice.hours
    ranked = [other for other in advice.alternatives if other.standing != "ended early"]
    assert is_as_it_is or all(other.expected_f1 <= advice.expected_f1 for other in ranked)
    assert not re.search(r"\bnan\b", describe(advice, details=True))


@settings(max_examples=40)
@given(st.integers(0, 18), requests)
@example("friends", ask(hours=3))
@example("friends", ask(hours=4))
@example("craft", ask(hours=1))
def test_advice_on_a_swept_domain_agrees_with_itself_and_its_csv(adviser, domain, request_):
    name = domain if isinstance(domain, str) else sorted(adviser.domains)[domain]
    evidence, advice = adviser.domains[name], adviser.about_domain(name, request_)
    known, singletons = evidence.domains[name], request_.singletons
    singletons = known.singletons if singletons is None else singletons
    check(advice, request_, request_.entities or known.entities, singletons)

    rows = evidence.table[evidence.table["domain"] == name]
    if request_.singletons is False:
        rows = rows.assign(f1=rows["f1_without_singletons"])
    # One model's start differs by some tenths between sweeps, so it is that of one of its plans.
    starts = rows[rows["cycle"] == 0].groupby(["model", "strategy", "k"])["f1"]
    starts = starts.mean()[starts.size() > 1]
    best = starts[starts.groupby("model").mean().idxmax()]
    assert (best - advice.start_f1).abs().min() < ROUNDING
    if not advice.label_nothing:
        unit = request_.budget.unit
        leader = compare_plans(rows, **{unit: getattr(advice, unit)}).iloc[0]
        assert (leader.model, leader.strategy) == (advice.source_model, advice.strategy)
        assert leader.expected_f1 == pytest.approx(advice.expected_f1, abs=ROUNDING)


@settings(max_examples=40)
@given(requests, st.none() | probes, st.integers(100, 10**6))
@example(ask(hours=3), probe(60, **dict.fromkeys(fitting_sources(), 1.0)), 10**6)
def test_advice_on_other_text_agrees_with_itself(adviser, request_, scored, words):
    evidence, sources = (
        adviser.evidence_for(),
        fitting_sources(request_.entities, request_.singletons),
    )
    text = {"words": words, "mentions_per_word": dict.fromkeys(sources, 0.15)}
    profile = evidence.domains["litbank"].profile.model_copy(update=text)
    advice = adviser.about(
        Target(evidence, profile, "en", sources, probe=scored), request_, Paths()
    )
    assumed, singletons = CARDS[advice.source_model].guidelines, request_.singletons
    singletons = assumed.singletons if singletons is None else singletons
    check(advice, request_, request_.entities or assumed.entities, singletons)
