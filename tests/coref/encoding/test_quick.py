import pytest
import torch
from torch import nn

from coref.corpora import load_corpus
from coref.document import Text
from coref.encoding.cache import FeatureCache
from coref.encoding.int8 import Int8Linear, has_int8
from coref.encoding.placement import describe_device, nearest_device, quickest
from coref.encoding.quick import QuickCpu
from coref.settings import EncoderSettings

ROBERTA = EncoderSettings()

needs_avx2 = pytest.mark.skipif(
    not torch.cpu.get_capabilities().get("avx2"), reason="quick features need AVX2"
)


@pytest.fixture
def without_bfloat16(monkeypatch):
    monkeypatch.setattr("coref.encoding.quick.fastest_dtype", lambda device: torch.float32)


@needs_avx2
@torch.no_grad()
def test_huge_features_and_subwords_do_not_drown_the_others():
    torch.manual_seed(0)
    linear, rows = nn.Linear(256, 64), torch.randn(2, 40, 256)
    rows[..., 7] *= 60
    rows[:, 3] *= 1000
    rows[:, 4], rows[:, 5] = 0, -rows[:, 5].abs()
    linear.weight[:, 7] /= 60
    found, exact = Int8Linear(linear, rows[0, 4:])(rows), linear(rows)
    assert ((found - exact).norm(dim=2) / (exact.norm(dim=2) + 1)).max() < 0.06


@needs_avx2
def test_quick_features_are_near_the_exact_ones_and_cached_apart(without_bfloat16):
    text = Text("", load_corpus("sample-quiz").documents[0].sentences[:3])
    exact, quick = FeatureCache(ROBERTA), FeatureCache(ROBERTA, QuickCpu())
    wanted = exact(text).float()
    assert quick.missing([text]) and quick.live_recipe == exact.recipe
    assert 0.02 < (quick(text) - wanted).norm() / (wanted - wanted.mean(0)).norm() < 0.15
    assert torch.equal(quick.encoder.encode([text])[0], exact(text))
    recorded = describe_device(quickest("cpu", ROBERTA))
    assert recorded.endswith("with features by cpu int8")
    assert isinstance(nearest_device(recorded, ROBERTA), QuickCpu)


@pytest.mark.parametrize(
    "change", [{"mask": "masked"}, {"name": "sentence-transformers/all-MiniLM-L6-v2"}]
)
def test_masked_and_unmeasured_encoders_stay_exact(change, without_bfloat16):
    settings = ROBERTA.model_copy(update=change)
    assert quickest("cpu", settings) == "cpu"
    assert FeatureCache(settings, QuickCpu()).recipe == FeatureCache(settings).recipe


def test_bfloat16_and_gpus_are_left_as_they_are(monkeypatch, without_bfloat16):
    assert quickest("cuda", ROBERTA) == "cuda"
    monkeypatch.setattr("coref.encoding.quick.fastest_dtype", lambda device: torch.bfloat16)
    assert quickest("cpu", ROBERTA) == "cpu"


@needs_avx2
def test_operators_that_are_gone_or_wrong_are_not_used(monkeypatch):
    assert has_int8.__wrapped__()
    with monkeypatch.context() as patch:
        patch.setattr(torch.ops.onednn, "qlinear_pointwise", lambda *_: torch.zeros(2, 16))
        assert not has_int8.__wrapped__()
    monkeypatch.setattr(torch.ops, "onednn", None)
    assert not has_int8.__wrapped__()
