import pytest
import torch
from torch import nn

from coref.corpora import load_corpus
from coref.document import Text
from coref.encoding.cache import FeatureCache
from coref.encoding.int8 import Int8Linear, has_int8
from coref.encoding.placement import SharedGpu, describe_device, had_quick_features, nearest_device
from coref.encoding.quick import is_quicker
from coref.encoding.top_layers import TopLayers
from coref.settings import EncoderSettings

ROBERTA = EncoderSettings()
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

needs_avx2 = pytest.mark.skipif(
    not torch.cpu.get_capabilities().get("avx2"), reason="quick features need AVX2"
)


@needs_avx2
@torch.no_grad()
def test_huge_features_and_subwords_do_not_drown_the_others():
    torch.manual_seed(0)
    linear, rows = nn.Linear(256, 64), torch.randn(2, 40, 256)
    rows[..., 7] *= 60
    rows[:, 3] *= 1000
    rows[:, 4], rows[:, 5] = 0, -rows[:, 5].abs()
    linear.weight[:, 7] /= 60
    found, exact = Int8Linear(linear.weight, linear.bias, rows[0, 4:])(rows), linear(rows)
    assert ((found - exact).norm(dim=2) / (exact.norm(dim=2) + 1)).max() < 0.06


@needs_avx2
def test_quick_features_are_near_the_exact_ones_and_cached_apart():
    text = Text("", load_corpus("sample-quiz").documents[0].sentences[:3])
    exact, quick = FeatureCache(ROBERTA), FeatureCache(EncoderSettings(quick=True))
    wanted = exact(text).float()
    assert quick.missing([text]) and quick.live_cache_key == exact.cache_key
    assert 0.02 < (quick(text) - wanted).norm() / (wanted - wanted.mean(0)).norm() < 0.15
    assert torch.equal(quick.encoder.encode([text])[0], exact(text))
    recorded = describe_device("cpu", quick=True)
    assert recorded.endswith("with features by cpu int8") and had_quick_features(recorded)
    assert nearest_device(recorded) == "cpu"


def test_a_masked_encoder_stays_exact(caplog):
    asked = FeatureCache(EncoderSettings(mask="masked", quick=True))
    exact = FeatureCache(EncoderSettings(mask="masked"))
    assert (asked.settings, asked.cache_key, caplog.text) == (exact.settings, exact.cache_key, "")


@needs_avx2
def test_gradients_through_8_bit_products_are_near_the_exact_ones():
    text, gradients = load_corpus("sample-quiz").documents[0].text, []
    for quick in (True, False):
        torch.manual_seed(0)
        top = TopLayers(FeatureCache(EncoderSettings(name=MINILM, quick=quick)), 4, rank=4)
        moved = top(top.activations(text))
        (moved * torch.randn_like(moved)).sum().backward()
        gradients.append(torch.cat([w.grad.flatten() for w in top.parameters() if w.requires_grad]))
    assert 0.98 < torch.cosine_similarity(*gradients, 0) < 0.99999


@needs_avx2
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_only_measured_encoders_are_quicker_and_only_without_bfloat16(monkeypatch, dtype):
    monkeypatch.setattr("coref.encoding.quick.fastest_dtype", lambda device: dtype)
    assert is_quicker(ROBERTA) == (dtype == torch.float32)
    assert not is_quicker(EncoderSettings(name=MINILM))
    assert FeatureCache(EncoderSettings(quick=True)).settings.quick


@pytest.mark.parametrize(
    ("device", "cause"), [("cpu", "lacks the 8-bit products"), (SharedGpu(), "cuda cannot")]
)
def test_a_device_without_quick_features_says_so(monkeypatch, caplog, device, cause):
    monkeypatch.setattr("coref.encoding.int8.has_int8", lambda: False)
    assert not FeatureCache(EncoderSettings(quick=True), device).settings.quick
    assert "fitted on quick features" in caplog.text and cause in caplog.text


@needs_avx2
def test_operators_that_are_gone_or_wrong_are_not_used(monkeypatch):
    assert has_int8.__wrapped__()
    with monkeypatch.context() as patch:
        patch.setattr(torch.ops.onednn, "qlinear_pointwise", lambda *_: torch.zeros(2, 16))
        assert not has_int8.__wrapped__()
    monkeypatch.setattr(torch.ops, "onednn", None)
    assert not has_int8.__wrapped__()
