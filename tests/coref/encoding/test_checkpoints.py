"""Checkpoints as people really have them: each is read rightly, or refused by name."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from coref import devices
from coref.devices import CPU
from coref.document import Text
from coref.encoding.cache import FeatureCache
from coref.encoding.encoder import Encoder
from coref.encoding.hub import resolve
from coref.encoding.placement import describe_device, nearest_device
from coref.encoding.top_layers import TopLayers
from coref.errors import ModelError, SettingsError
from coref.settings import EncoderSettings

TEXT = Text("", [["Bill", "paid", "the", "bill"]])


@pytest.fixture
def folder(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder("bert", "full").settings.name, tmp_path / "encoder")


def load(folder, weights=None, **more):
    return Encoder(EncoderSettings(name=str(folder), layers=(1,), **more), CPU, weights)


def ids(encoder):
    return encoder.windows(TEXT)[0].ids


def test_a_cased_vocabulary_keeps_its_case_unless_a_model_was_trained_without(folder, caplog):
    for file in folder.glob("tokenizer*"):
        file.unlink()
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "paid", "the", "bill"]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    assert ids(load(folder)) == [8, 6, 7, 8]
    (folder / "vocab.txt").write_text("\n".join([*pieces, "Bill"]))
    cased = load(folder)
    assert ids(cased) == ids(Encoder(cased.settings, CPU)) == [9, 6, 7, 8]
    assert not caplog.text
    assert ids(load(folder, revision=cased.settings.revision)) == [8, 6, 7, 8]
    assert "reads it lower-cased" in caplog.text
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": true}')
    assert ids(load(folder)) == [8, 6, 7, 8]


def test_weights_that_would_stay_random_are_refused_unless_they_never_run(folder):
    weights = load_file(folder / "model.safetensors")

    def without(part):
        kept = {name.replace(part, "renamed."): w.clone() for name, w in weights.items()}
        save_file(kept, folder / "new")
        (folder / "new").replace(folder / "model.safetensors")
        return folder

    whole = load(folder).encode([TEXT])[0]
    for unused in ("pooler.", "layer.1."):
        assert torch.equal(load(without(unused)).encode([TEXT])[0], whole)
    with pytest.raises(ModelError, match=r"lack 16 of the weights of a bert model.*layer\.0"):
        load(without("layer.0."))
    with pytest.raises(ModelError, match=r"no place for the weight other\.weight"):
        load(without("pooler."), {"other.weight": torch.ones(1)})


def test_a_sentencepiece_vocabulary_alone_is_enough(tiny_encoder, tmp_path):
    import sentencepiece

    network = tiny_encoder("xlm-roberta", "full").settings.name
    folder = shutil.copytree(network, tmp_path / "x", ignore=shutil.ignore_patterns("tokenizer*"))
    with (folder / "sentencepiece.bpe.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["Bill paid the bill a"] * 9),
            model_writer=file,
            vocab_size=16,
            hard_vocab_limit=False,
            minloglevel=2,
        )
    from transformers import AutoTokenizer

    assert AutoTokenizer.from_pretrained(folder).decode(ids(load(folder))) == " ".join(TEXT.words)


@pytest.mark.parametrize(
    ("family", "sizes"),
    [("t5", {"d_kv": 16, "d_ff": 32}), ("longformer", {"attention_window": 8})],
)
def test_layers_that_cannot_start_from_a_cache_are_run(tiny_encoder, family, sizes):
    frozen = FeatureCache(tiny_encoder(family, "full", **sizes).settings)
    top = TopLayers(frozen, 1)
    start = top.activations(TEXT)
    assert top(start).requires_grad and top(start).abs().max() < 0.01
    own = frozen(TEXT)[:, -start.features.shape[1] :].float()
    assert torch.cosine_similarity(start.features.float(), own).min() > 0.99


@pytest.mark.parametrize(
    ("family", "sizes"), [("albert", {"intermediate_size": 8}), ("modernbert", {})]
)
def test_other_architectures_take_low_rank_updates(tiny_encoder, family, sizes):
    frozen = FeatureCache(tiny_encoder(family, "full", **sizes).settings)
    top = TopLayers(frozen, 1, rank=2)
    start = top.activations(TEXT)
    for weight in top.parameters():
        weight.data += weight.requires_grad * torch.randn_like(weight) / 10
    merged = frozen.after_training(top.trained_weights())(TEXT).float()
    assert (merged - frozen(TEXT)).abs().max() > 0.1
    assert (merged - frozen(TEXT) - top(start)).norm() < 0.1 * top(start).norm()


def test_architectures_that_cannot_serve_are_named(tiny_encoder, folder):
    with pytest.raises(SettingsError, match="albert model, cannot be trained apart"):
        TopLayers(FeatureCache(tiny_encoder("albert", "full", intermediate_size=8).settings), 1)
    (folder / "config.json").write_text(json.dumps({"model_type": "funnel"}))
    with pytest.raises(ModelError, match="a funnel model cannot be the encoder"):
        resolve(EncoderSettings(name=str(folder)))


def test_no_kernel_is_asked_of_the_hub(folder, monkeypatch):
    from transformers import PreTrainedModel

    asked = []
    monkeypatch.setattr(PreTrainedModel, "set_use_kernels", lambda _, on, *__: asked.append(on))
    load(folder).train()
    assert asked == [False]


def test_each_arithmetic_has_its_own_features(folder, tmp_path, monkeypatch):
    def cache(bfloat16):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": bfloat16})
        return FeatureCache(EncoderSettings(name=str(folder)))

    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path / "home"))
    exact = cache(False)(TEXT)
    assert cache(True).missing([TEXT])
    assert not torch.equal(cache(True)(TEXT), exact)
    assert torch.equal(cache(False)(TEXT), exact)


def test_a_card_that_torch_has_no_kernels_for_is_passed_over_aloud(monkeypatch, caplog):
    answers = {
        "is_available": True,
        "device_count": 1,
        "get_arch_list": ["sm_75", "sm_90a", "sm_120", "compute_120"],
        "get_device_capability": (7, 0),
        "get_device_name": "V100",
    }
    for name in answers:
        monkeypatch.setattr(torch.cuda, name, lambda name=name: answers[name])
    assert devices.check_device("auto") == CPU
    assert "V100 is too old" in caplog.text
    answers["get_device_capability"] = (8, 6)
    assert devices.cuda_problem() is None


def test_a_cell_is_rebuilt_on_the_nearest_device(monkeypatch):
    monkeypatch.setattr("coref.encoding.placement.cuda_problem", lambda: None)
    here, card = describe_device("cpu"), "cuda bfloat16 (L4)"
    assert [nearest_device(here), nearest_device(card)] == ["cpu", "auto"]
    assert nearest_device(card, has_gpu=False) == "cpu"
    assert nearest_device(f"{here}, with features by {card}").device.type == "cuda"
