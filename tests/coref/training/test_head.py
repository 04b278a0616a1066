import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from coref.active.learner import Learner
from coref.active.simulation import Simulation
from coref.corpora import load_corpus
from coref.models.shortlists import ShortlistCache
from coref.models.store import Origin, read_model, save_model
from coref.settings import FineTuning, TrialSettings
from coref.training.examples import cached_examples, link_examples, link_loss
from coref.training.partial_annotation import PartialAnnotation, most_recent_antecedents
from coref.training.recipes.head import links
from coref.training.recipes.head.last_layer import FIRST_SCALE, posterior

HEAD = FineTuning(method="head")


@pytest.fixture(scope="module")
def split():
    return load_corpus("sample-quiz").split(0)


def trial(source, split, strategy="random-passages", recipe=HEAD, spans=200):
    simulation = Simulation(source, split)
    settings = TrialSettings(strategy=strategy, k=spans, spans=spans, m=None, fine_tuning=recipe)
    records = list(simulation.run(settings))
    return simulation.rebuild(settings, records), *(r.evaluation.scores for r in records)


def moved(source, model):
    after = model.state_dict()
    return {name for name, weight in source.state_dict().items() if not weight.equal(after[name])}


def test_the_posterior_is_the_mode_and_its_scales_follow_the_labels():
    """The first group's true weights are 0, and the second's have a spread of 2."""
    random = np.random.default_rng(0)
    design, offsets = random.normal(size=(2000, 40)) / 4, random.normal(size=2000)
    group = np.repeat([0, 1], 20)
    targets = random.random(2000) < expit(offsets + design @ (2 * group * random.normal(size=40)))
    given = (torch.tensor(x).float() for x in (design, offsets, targets, np.ones(2000)))
    point, scales = posterior(*given, torch.tensor(group))
    assert scales[0] < FIRST_SCALE / 2
    assert scales[1].item() == pytest.approx(2, rel=0.3)

    def objective(at):
        likelihood = log_expit((2 * targets - 1) * (offsets + design @ at)).sum()
        return ((at / scales.numpy()[group]) ** 2).sum() / 2 - likelihood

    assert point.numpy() == pytest.approx(minimize(objective, np.zeros(40)).x, abs=5e-3)


@pytest.mark.parametrize("name", ["all-entities", "default-c2f"])
@torch.no_grad()
def test_the_link_fit_s_loss_is_the_linker_s_own(name, split, monkeypatch):
    monkeypatch.setattr(links, "RIVALS", 100)
    model = read_model(name).load()
    gold = [PartialAnnotation.of_gold(document) for document in split.pool[:2]]
    examples = cached_examples(ShortlistCache(model), gold)
    decisions, fit = links._decisions(model, examples), links._Fit(model.linker)
    change = torch.randn(len(fit.deviations), generator=torch.Generator().manual_seed(0)) / 20
    before, expected = fit.loss(decisions, 0 * change), fit.loss(decisions, change)
    for weight, step in zip(fit.weights, fit.shaped(change), strict=True):
        weight += step
    found = sum(link_loss(o.with_new(), right) for o, right in link_examples(model, examples))
    assert found.item() == pytest.approx(expected.item(), rel=1e-4)
    assert abs(found - before) > 0.1


@torch.no_grad()
def test_a_passage_s_first_mention_may_follow_only_what_was_not_read(split):
    model, document = read_model("all-entities").load(), split.pool[0]
    span, start = list(most_recent_antecedents(document.clusters))[-1], document.sentence_starts[2]

    def right_options(**known):
        annotation = PartialAnnotation(document.text, {span: None}, **known)
        examples = cached_examples(ShortlistCache(model), [annotation])
        ((options, right),) = link_examples(model, examples)
        return options.mention[0], right[0]

    assert right_options()[1].nonzero().tolist() == [[0]]
    latest, right = right_options(searched_from={span: start})
    unread = int((model.mentions(next(model.shortlists(document.text))).bounds[:, 0] < start).sum())
    assert right.tolist() == [True, *(latest < unread).tolist()]
    assert 2 < right.sum() < len(right)


@pytest.mark.parametrize("strategy", ["random-passages", "ment-ent"])
def test_a_source_that_fits_badly_has_its_span_scorer_trained(split, strategy, tmp_path):
    source = read_model("ontogum-icoref").load()
    model, before, after = trial(source, split, strategy)
    assert after["f1"] > before["f1"] + 0.08
    assert {"spans.context.0.weight", "spans.combine.weight"} <= moved(source, model)
    assert not moved(source, read_model("ontogum-icoref").load())
    save_model(model, tmp_path / "tuned", Origin(trained_on="private"))
    texts = [document.text for document in split.evaluation]
    cached = Learner(source, texts).predict(model, texts)
    assert read_model(tmp_path / "tuned").load().predict(texts) == cached


def test_labels_that_agree_with_the_source_leave_its_span_scorer_alone(split):
    source = read_model("all-entities").load()
    texts = [document.text for document in split.pool]
    own = tuple(
        type(d)(d.id, d.sentences, d.speakers, clusters)
        for d, clusters in zip(split.pool, source.predict(texts), strict=True)
    )
    model, before, after = trial(source, type(split)(own, (), split.evaluation, singletons=True))
    assert model.spans is source.spans
    assert after["f1"] == pytest.approx(before["f1"], abs=0.02)


def test_each_freedom_holds_its_part_still(split):
    source = read_model("characters").load()
    source.linker.output.bias.data -= 4  # So that there is something to learn.
    only_links, *_ = trial(source, split, recipe=FineTuning(method="head", mention_freedom=0))
    assert {name.partition(".")[0] for name in moved(source, only_links)} == {"linker"}
    for strategy, freedom in (("random-passages", 0), ("mentions-only", 1)):
        model, *_ = trial(source, split, strategy, FineTuning(method="head", link_freedom=freedom))
        parts = {name.partition(".")[0] for name in moved(source, model)}
        assert parts - {"spans"} == {"mention_output"}
