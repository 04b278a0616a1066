"""Online plans, and the mistakes that are refused before Ray or MLflow is touched."""

from collections import Counter
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

import pytest

from coref.corpora.sample import read_sample
from coref.formats import write_documents
from ray_jobs.execution.capacity import phases
from ray_jobs.tracking.conditions import Conditions
from sweeps.cli.app import main
from sweeps.planning.active import plan_active
from sweeps.planning.online import plan_online
from sweeps.specs.active import ActiveSpec
from sweeps.specs.loading import PRESETS, load_spec
from sweeps.specs.online import OnlineSpec


@pytest.fixture
def folder(small_model, retrainable, tmp_path, monkeypatch):
    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    Path("own.safetensors").symlink_to(small_model)
    Path("again.safetensors").symlink_to(retrainable)
    Path("k.yaml").write_text("domains: {corpus: sample-quiz, k: 5}")
    Path("patient.yaml").write_text("training: {patience: 2}")
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--rollback 2 -1", "rollback must be at least 0"),
        ("--rollback often", "'often' is not a whole number"),
        ("--system c2f", "'offline', 'naive-c2f' or 'icoref'"),
        ("--mask causal", "--mask: masks should be 'full', 'masked', 'full/full'"),
        ("--domain missing.conll", "missing.conll"),
        ("--model missing.safetensors", "cannot read the model"),
        ("--model own.safetensors --system icoref --mask masked", "corefsweep train"),
        ("--model own.safetensors again.safetensors --system icoref", "are both icoref"),
        ("k.yaml", "is for active learning"),
        ("patient.yaml", "sample-quiz has none"),
        ("rolback", "did you mean `rollback`"),
    ],
)
def test_mistakes_exit_2_and_leave_nothing_behind(folder, capsys, arguments, message):
    model = "" if "--model" in arguments else " --model again.safetensors"
    assert main(["online", *(arguments + model).split()]) == 2
    assert message in capsys.readouterr().err
    assert not (folder / "home").exists()


def kinds(plan):
    return Counter(cell.description.kind for cell in plan.cells)


def identities(plan):
    return {cell.description.identity for cell in plan.cells}


@pytest.mark.parametrize(
    ("preset", "models", "evaluations", "timings"),
    [("masking", 4, 6, 4), ("inference", 2, 3, 3), ("rollback", 1, 5, 5)],
)
def test_presets_take_ontonotes_by_genre_and_qbcoref(folder, preset, models, evaluations, timings):
    unseen = read_sample("dialogue")
    named = [replace(d, id=f"{('bc', 'nw')[n % 2]}/x/{n}") for n, d in enumerate(unseen)]
    Path("onto.conll").write_text(write_documents(named, "conll"))
    Path("quiz.conll").write_text(write_documents(unseen, "conll"))
    domains = ["onto.conll#conversational", "onto.conll#text", "qbcoref=quiz.conll#folds"]
    flags = {"domains": domains, "model": ["again.safetensors"], "seeds": 2}
    plan = plan_online(load_spec(OnlineSpec, preset, flags).spec)
    assert kinds(plan) == {"model": 6 * models, "online": 6 * evaluations, "latency": 3 * timings}
    names = {cell.description.params["domain"] for cell in plan.cells}
    assert names == {"onto-conversational", "onto-text", "qbcoref"}
    assert not (folder / "home").exists()


def sources(**keys):
    """By domain, system and training mask."""
    plan = plan_online(OnlineSpec.model_validate({"domains": "sample-quiz"} | keys))
    cells = [cell.description for cell in plan.cells if cell.description.kind == "online"]
    place = itemgetter("domain", "system", "train_mask")
    assert all(cell.name.endswith(f"source={cell.chosen['source']}") for cell in cells)
    return {place(cell.params): cell.chosen["source"] for cell in cells}, plan


def test_each_domain_starts_from_the_source_that_fits_it(caplog):
    domains = ["sample-quiz", {"corpus": "sample-dialogue", "entities": "people"}]
    found, plan = sources(domains=domains, systems="icoref", masks="masked", training=True)
    assert found == {
        ("sample-quiz", "icoref", "masked"): "general",
        ("sample-dialogue", "icoref", "masked"): "general-characters",
    }
    cells = [cell.description for cell in plan.cells]
    assert not any(Conditions().after(cells).broken(cell.conditions) for cell in cells)
    assert "stands in" not in caplog.text


def test_every_system_and_mask_starts_from_a_variant_of_one_source(caplog):
    found, plan = sources(masks=["full", "masked"])
    assert set(found.values()) == {"general"} and len(found) == 6
    online = [cell for cell in plan.cells if cell.description.kind == "online"]
    assert {cell.stage.source.model.value.shipped.name for cell in online} == {
        *("general", "general-c2f", "general-masked", "general-masked-c2f")
    }
    assert "model" not in kinds(plan) and "stands in" not in caplog.text


def test_the_shipped_c2f_stands_in_for_a_model_that_has_none(small_model, caplog):
    assert sources(model=str(small_model))[0]["sample-quiz", "naive-c2f", "full"] == "general"
    assert "a gap in F1 is not that of the systems alone" in caplog.text


def test_no_english_model_stands_in_for_another_language(tmp_path, caplog):
    path = tmp_path / "talk.jsonlines"
    path.write_text(write_documents(read_sample("dialogue"), "jsonlines"))
    german = {"domains": str(path), "language": "de", "seeds": 1, "masks": ["full", "masked"]}
    assert {*sources(**german)[0].values()} == {"multilingual"}
    assert "poor results" not in caplog.text
    assert {*sources(**german, model="general")[0].values()} == {"general"}
    assert "poor results" in caplog.text


def test_a_wider_grid_keeps_its_cells(retrainable):
    narrow = {
        "domains": "sample-dialogue",
        "model": retrainable,
        "masks": "masked",
        "training": True,
    }
    wider = narrow | {"seeds": 2, "rollback": [5, 0], "masks": ["full", "Masked / Masked"]}
    before, after = (plan_online(OnlineSpec(**values)) for values in (narrow, wider))
    assert identities(before) < identities(after)
    untrained = plan_online(OnlineSpec(**narrow | {"training": False}))
    shared = [
        c.description.kind for c in before.cells if c.description.identity in identities(untrained)
    ]
    assert shared == 3 * ["latency"]


def test_one_mask_is_for_training_and_icoref_runs_masked():
    chosen = [(c.settings.system, c.train_mask, c.settings.mask) for c in OnlineSpec().contenders()]
    assert chosen == [
        ("offline", "full", "full"),
        ("naive-c2f", "full", "full"),
        ("icoref", "full", "masked"),
    ]


def test_rollback_adds_children_to_the_same_trials(retrainable):
    def plan(**more):
        grid = {"domains": "sample-dialogue", "strategies": ["random", "ment-ent"], "seeds": 2}
        return plan_active(ActiveSpec(model=retrainable, ceiling=False, **grid, **more))

    plain, one, two = plan(), plan(rollback=2), plan(rollback=[0, 2])
    assert identities(plain) < identities(one) < identities(two)
    assert kinds(two) == {"trial": 4, "online": 8, "online-source": 4, "latency": 2}
    assert {cell.description.parent for cell in two.cells} == {None, *identities(plain)}
    assert identities(plan(train_mask="full")) == identities(plain)
    assert not identities(plan(train_mask="masked")) & identities(plain)


def test_latency_is_keyed_by_the_device_that_auto_finds(small_model, monkeypatch):
    def timed(device, has_gpu):
        monkeypatch.setattr("ray_jobs.cluster.gpus.has_usable_gpu", lambda: has_gpu)
        keys = {"domains": "sample-dialogue", "systems": "offline", "device": device}
        cell = plan_online(OnlineSpec(model=str(small_model), **keys)).cells[-1]
        return cell.description.identity, cell.device

    assert timed("auto", False) == timed("cpu", True)
    assert timed("auto", True) == timed("cuda", False)
    assert timed("auto", False)[0] != timed("auto", True)[0]


@pytest.mark.parametrize("has_gpu", [True, False])
def test_only_cells_that_train_the_encoder_get_a_whole_gpu(retrainable, monkeypatch, has_gpu):
    monkeypatch.setattr("ray_jobs.cluster.gpus.has_usable_gpu", lambda: has_gpu)
    recipes = ["head", {"method": "gradient", "training": {"encoder_layers": 1}}]
    grid = {"domains": "sample-dialogue", "strategies": "random", "seeds": 1, "rollback": 2}
    plan = plan_active(ActiveSpec(model=retrainable, fine_tuning=recipes, **grid))
    found = [
        (sorted(cell.description.kind for cell in cells), each.trials_per_gpu, each.device)
        for cells, each in phases(plan.cells, plan.spec)
    ]
    sharing, owning = ["ceiling", "online", "online-source", "trial"], ["online", "trial"]
    if has_gpu:
        assert found == [(sharing, None, "auto"), (owning, 1, "auto"), (["latency"], 1, "cuda")]
    else:
        assert found == [(sorted(sharing + owning), None, "auto"), (["latency"], 1, "cpu")]


def test_the_manual_has_every_key_and_preset():
    page = (Path(__file__).parents[3] / "docs" / "online.md").read_text()
    keys = OnlineSpec.model_fields.keys() - ActiveSpec.model_fields.keys()
    presets = [path.stem for path in (PRESETS / "online").glob("*.yaml")]
    assert [name for name in [*keys, *presets] if f"`{name}`" not in page] == []
