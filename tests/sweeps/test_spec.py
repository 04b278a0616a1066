import gzip
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coref.errors import SettingsError
from coref.settings import PAPER_FINE_TUNING
from sweeps.cli.app import main
from sweeps.specs.active import ActiveSpec
from sweeps.specs.loading import PRESETS, load_spec

CLEAN = """\
name: café
domains: [litbank]
strategies: [ment-ent]
k: [10]
m: [5, all]
seeds: 2
ceiling: {learning_rate: 0.0001}
"""


@pytest.fixture
def load(tmp_path):
    def load(content, **flags):
        path = tmp_path / "my spec.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_spec(ActiveSpec, str(path), flags).spec

    return load


def test_a_clean_spec(load):
    spec = load(CLEAN)
    assert (spec.name, spec.strategies, spec.k, spec.m) == ("café", ("ment-ent",), (10,), (5, None))
    assert (spec.seeds, spec.ceiling.learning_rate) == ((0, 1), 1e-4)
    assert load("k: 5").name == "my spec"


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("[ment-ent]", "Ment_Ent"),
        ("[ment-ent]", "[ment ent, MENT-ENT]"),
        ("strategies", "Strategy"),
        ("domains: [litbank]", "domain: litbank"),
        ("[litbank]", "{corpus: litbank}"),
        *[("[10]", ten) for ten in ("10", "'10'", "010", "10.0", "1e1")],
        *[("all", word) for word in ("inf", ".inf", "Unconstrained", "null")],
        ("seeds: 2", "seeds: [0, 1]"),
        ("0.0001", "1e-4"),
        ("learning_rate", "learning-rate"),
        ("{learning_rate: 0.0001}", "{<<: {learning_rate: 1, epochs: 12}, learning_rate: 1e-4}"),
        ("name", "---\nname"),
    ],
)
def test_values_as_people_type_them(load, clean, typed):
    expected = load(CLEAN)
    if "epochs" in typed:
        expected = load(CLEAN.replace("0.0001", "0.0001, epochs: 12"))
    assert load(CLEAN.replace(clean, typed)) == expected


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.strip().encode("cp1252"),
        gzip.compress(CLEAN.encode()),
    ],
    ids=["bom", "utf-16", "windows", "gzip"],
)
def test_files_as_people_save_them(load, content):
    assert load(content) == load(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "k: 5\nstrategeis: random",
            "line 2: unknown key `strategeis`; did you mean `strategies`?",
        ),
        ("ceiling:\n  epoch: 3", "line 2: unknown key `ceiling.epoch`; did you mean `epochs`?"),
        ("domains:\n- corpus: x\n  singleton: no", "line 3: unknown key `domains.singleton`; did"),
        ("k:\n- 5\n- 0", "line 3: k must be at least 1, not 0"),
        ("k: 10, 20", "write a list as [10, 20]"),
        ("spans: 1.000", "a thousand as 1000"),
        ("k: true", "'true' is not a whole number"),
        ("k: []", "it is empty"),
        ("m: 0", "m must be at least 1"),
        ("seeds: 1e9", "a count from 1 to 10,000"),
        ("k: 5\nk: 6", "line 2: `k` is given twice"),
        ("domain: a\ndomains: b", "`domains` is given twice"),
        ("evaluate_on: train", "'test' or 'dev', not 'train'"),
        ("ceiling: maybe", "give true, false or training settings"),
        ("ceiling: {learning_rate: nan}", "finite"),
        ("domains:\n- name: x", "`domains.corpus` is missing"),
        ("k:\n\t- 5", "line 2: not YAML"),
        ("k: 5\n---\nk: 6", "a second document"),
        ("# nothing", "no `key: value` lines"),
        pytest.param("k: " + "[" * 30 + "]" * 30, "nested more than 20", id="deep"),
        pytest.param("k: " + "[" * 50_000, "nest", id="very deep"),
        pytest.param("k: &k [*k]", "more than 20 deep", id="circular"),
        pytest.param("#" * 300_000, "over the limit", id="large"),
        pytest.param(
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(18)),
            "over 20,000 values",
            id="aliases",
        ),
    ],
)
def test_mistakes_name_the_file_the_line_and_the_cause(load, content, message):
    with pytest.raises(SettingsError, match=f"my spec.yaml.*{re.escape(message)}"):
        load(content)


@given(
    st.integers(0, len(CLEAN)),
    st.integers(0, 5),
    st.text(":[]{},&*!|>-?#'\"\n\t\0 k1<", max_size=6),
)
def test_damage_raises_only_the_product_s_error(tmp_path_factory, at, cut, noise):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    path.write_text(CLEAN[:at] + noise + CLEAN[at + cut :], encoding="utf-8")
    try:
        assert load_spec(ActiveSpec, str(path), {}).spec.k
    except SettingsError as error:
        assert "damaged.yaml" in str(error)


def test_paths_are_relative_to_the_spec(load, tmp_path):
    (tmp_path / "notes").mkdir()
    spec = load("domains: [notes, data/x.conll, litbank]\nmodel: ../m.safetensors")
    corpora = [domain.corpus for domain in spec.domains]
    assert corpora == [str(tmp_path / "notes"), str(tmp_path / "data/x.conll"), "litbank"]
    assert spec.model == (str(tmp_path / "../m.safetensors"),)


def test_flags_override_the_spec_and_each_of_its_domains(load):
    spec = load("k: 1\nm: 2\ndomains: {corpus: a, name: b, k: 3, m: all}", k=["7"], name="n")
    (domain,) = spec.domains
    assert (spec.name, domain.name) == ("n", "b")
    assert (spec.setting(domain, "k"), spec.setting(domain, "m")) == ((7,), (None,))
    with pytest.raises(SettingsError, match="--k: k must be at least 1, not 0"):
        load(CLEAN, k=["0"])


def test_the_paper_preset_keeps_each_grid_for_the_user_s_copies():
    flags = {"domains": ["copies/PreCo", "qbcoref=copies/quiz.conll"]}
    spec = load_spec(ActiveSpec, "paper", flags).spec
    keys = ("k", "m", "pool_documents")
    grids = {d.corpus: [spec.setting(d, key) for key in keys] for d in spec.domains}
    assert grids == {
        "copies/PreCo": [(10, 20, 50), (1, 5, None), 2500],
        "copies/quiz.conll": [(10, 50, 100), (5,), None],
    }
    assert spec.fine_tuning == (PAPER_FINE_TUNING,)
    assert spec.ceiling == PAPER_FINE_TUNING.training


def test_an_unknown_preset_gets_a_suggestion():
    with pytest.raises(SettingsError, match="did you mean `paper`"):
        load_spec(ActiveSpec, "papr", {})


def test_the_manual_has_every_key_and_preset_and_its_examples_load(load):
    page = (Path(__file__).parents[2] / "docs" / "specs.md").read_text()
    presets = [path.stem for path in PRESETS.glob("*.yaml")]
    assert [name for name in [*ActiveSpec.model_fields, *presets] if f"`{name}`" not in page] == []
    assert all(load_spec(ActiveSpec, preset, {}).spec.name == preset for preset in presets)
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    assert examples
    assert all(load(example).domains for example in examples)


def test_a_built_in_name_wins_over_a_folder_and_any_case_will_do(tmp_path):
    (tmp_path / "litbank").mkdir()
    path = tmp_path / "study.v2.yaml"
    path.write_text(
        "domains: litbank\ndevice: CPU\n"
        "fine_tuning: {method: Gradient, training: {schedule: Linear}}"
    )
    spec = load_spec(ActiveSpec, str(path), {}).spec
    assert (spec.name, spec.domains[0].corpus, spec.device) == ("study.v2", "litbank", "cpu")
    assert spec.fine_tuning[0].method == "gradient"


@pytest.mark.parametrize(
    "text",
    [
        "k: [10, 20",
        '"[x": 1',
        "domains: ~nobody-here/x",
        "model: ~nobody-here/x",
        f"domains: {'x' * 300}",
        "fine_tuning: {training: {encoder_layers: all}}",
    ],
)
def test_a_slip_in_a_spec_exits_2(tmp_path, text):
    (tmp_path / "spec.yaml").write_text(text)
    assert main(["al", str(tmp_path / "spec.yaml"), "--dry-run"]) == 2
