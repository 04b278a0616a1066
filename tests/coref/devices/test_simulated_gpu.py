"""Everything that can run on a GPU, on a simulated one. `checks.py` has the other half."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from coref.corpora.sample import read_sample
from coref.settings import LINKERS
from coref.training.recipes import RECIPES
from sweeps.cli.app import main

pytestmark = pytest.mark.slow


def run_check(*call):
    from tests.coref.devices import checks

    return checks.on_device(*call)


@pytest.fixture(scope="module")
def on_gpu(tmp_path_factory):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("COREFSWEEP_HOME", str(tmp_path_factory.mktemp("gpu")))
            process.submit(int).result()
        yield lambda *call: process.submit(run_check, *call).result()


@pytest.fixture(scope="module")
def tiny(tiny_source):
    return tiny_source("icoref")


@pytest.mark.parametrize("mask", ["full", "masked"])
def test_batches_have_fixed_shapes_the_cpu_s_features_and_a_cache_of_their_own(on_gpu, tiny, mask):
    on_gpu("features", tiny, mask)


@pytest.mark.parametrize(
    "strategy",
    ["random", "joint-ent", "li-clust-ent", "badge", "core-set", "passages", "mentions-only"],
)
def test_each_family_of_strategies_asks_and_scores_as_on_the_cpu(on_gpu, tiny, strategy):
    on_gpu("strategy", tiny, strategy)


@pytest.mark.parametrize("linker", [*LINKERS, "link-encoder"])
@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_moves_each_linker_s_model_as_on_the_cpu(on_gpu, tiny_source, linker, recipe):
    on_gpu("recipe", tiny_source(linker), {"method": recipe, "training": {"epochs": 1}})


def test_a_recipe_trains_the_encoder_and_stops_early(on_gpu, tiny):
    training = {"epochs": 1, "patience": 1, "encoder_layers": 1}
    on_gpu("recipe", tiny, {"method": "gradient", "training": training})


@pytest.mark.parametrize("layers", [1, "all"])
def test_gradients_are_the_cpu_s_and_recomputing_replays_dropout(on_gpu, tiny, layers):
    on_gpu("gradients", tiny, layers)


def test_a_seed_fixes_the_device_s_generator_and_leaves_it_as_it_was(on_gpu):
    on_gpu("generators")


@pytest.mark.parametrize("linker", LINKERS)
def test_more_mentions_take_no_more_syncs(on_gpu, tiny_source, linker):
    (few, *short), (many, *long) = on_gpu("syncs_by_length", tiny_source(linker))
    assert many > few + 20
    assert short == long
    assert 0 < short[0] < 30


def test_a_larger_pool_leaves_no_more_on_the_device(on_gpu, tiny):
    small, large = on_gpu("memory_by_pool", tiny)
    assert 0 < small == large


@pytest.mark.parametrize(("linker", "system"), [("icoref", "offline"), ("c2f", "naive-c2f")])
def test_the_online_baselines_score_as_on_the_cpu(on_gpu, tiny_source, linker, system):
    on_gpu("online", tiny_source(linker), system, 0)


def test_the_online_resolver_scores_as_on_the_cpu_with_a_few_syncs_a_sentence(on_gpu, tiny):
    assert all(0 < count < 8 for count in on_gpu("online", tiny, "icoref", 2))


def test_a_shared_gpu_only_encodes(on_gpu, tiny):
    on_gpu("shared", tiny)


def test_a_labelling_cycle(on_gpu, tiny, tmp_path):
    (tmp_path / "notes").mkdir()
    for number, document in enumerate(read_sample("quiz")[:3]):
        (tmp_path / "notes" / f"{number}.txt").write_text(" ".join(document.words))
    flags = ["--project", tmp_path / "project", "--model", tiny, "--strategy", "ment-ent", "--k", 5]
    flags += ["--held-out", 0]
    assert main(["annotate", *map(str, [tmp_path / "notes", "--no-page", *flags])]) == 0
    first, second = on_gpu("labelling", tmp_path / "project")
    assert len({*first, *second}) == 10


def test_encoding_and_training_halve_their_batches_when_memory_runs_out(on_gpu, tiny):
    with_some, with_none = on_gpu("short_of_memory", tiny)
    assert (with_some[0], {*with_some[1:]}, with_none) == (4, {2}, [4, 2])


def test_a_gpu_s_attention_is_not_the_kind_that_compiles_for_each_shape(on_gpu, tiny):
    assert on_gpu("uses_cudnn_attention", tiny, "cpu")
    assert not on_gpu("uses_cudnn_attention", tiny, "fake")
