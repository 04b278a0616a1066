"""Every spec that a launch writes reads back as the spec that it ran."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweeps.specs.active import ActiveSpec
from sweeps.specs.loading import PRESETS, load_spec
from sweeps.specs.online import OnlineSpec
from sweeps.summary.repeating import spec_text
from sweeps.tuning.spec import TuneSpec

KINDS = {"presets": ActiveSpec, "online": OnlineSpec, "tune": TuneSpec}
SHARED = {
    "name": ["null", "007", "a: b #c", "病历 🙂", "1e3", "~"],
    "domains": ["friends", [{"corpus": "litbank", "name": "no", "singletons": False}]],
    "seeds": [1, [7], [3, 0]],
    "model": ["general", ["default", "auto"]],
    "language": ["no"],
    "singletons": [False],
    "pool_words": ["all", 4000],
    "log_models": [False],
}
ACTIVE = {
    "strategies": ["passages(words=120)", ["mine:Pick(a='x, y',b=[1,2],c=null,d='1')", "badge"]],
    "fine_tuning": ["paper", ["head", "gradient(learning_rate=1e-5,encoder_layers=all)"]],
    "m": [["all", 1]],
    "hours": [0.1, 1e-05],
    "annotator_error": [["7%", 0]],
    "ceiling": [False, {"patience": 2}],
    "rollback": [[], [0, 5]],
    "entities": ["people"],
}
SPACES = [
    {"k": {"low": 20, "high": 100, "log": True}, "m": [1, "all"]},
    {"model": ["default", "general"], "fine_tuning": ["head", "adapt(link_freedom=4)"]},
]
CHOICES = {
    ActiveSpec: SHARED | ACTIVE,
    TuneSpec: SHARED | ACTIVE | {"space": SPACES, "early_stopping": [False]},
    OnlineSpec: SHARED | {"masks": [["full/masked"]], "training": [True, {"epochs": 2}]},
}


def read_back(spec, folder):
    name = spec.name or "unnamed"
    (folder / "spec.yaml").write_text(spec_text(SimpleNamespace(spec=spec, name=name)))
    loaded = load_spec(type(spec), str(folder / "spec.yaml"), {}).spec
    assert loaded.name == name
    return loaded.model_copy(update={"name": spec.name})


@pytest.mark.parametrize("path", sorted(PRESETS.rglob("*.yaml")), ids=lambda path: path.stem)
def test_a_preset(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for corpus in ("preco", "qbcoref"):
        (tmp_path / corpus).mkdir()
    spec = load_spec(KINDS[path.parent.name], path.stem, {}).spec
    again = read_back(spec, tmp_path)
    assert again.as_file() == spec.as_file()


@pytest.mark.parametrize("kind", CHOICES)
@given(st.data())
def test_any_keys(tmp_path_factory, kind, data):
    values = {key: st.sampled_from(given) for key, given in CHOICES[kind].items()}
    spec = kind.model_validate(data.draw(st.fixed_dictionaries({}, optional=values)))
    assert dict(read_back(spec, tmp_path_factory.mktemp("spec"))) == dict(spec)
