"""Updates that are merged at loading, against the same updates while they are trained."""

import pytest
import torch

from coref.document import Text
from coref.encoding.cache import FeatureCache
from coref.encoding.top_layers import TopLayers
from coref.errors import ModelError
from coref.settings import EncoderSettings

MINILM = EncoderSettings(name="sentence-transformers/all-MiniLM-L6-v2")
TEXT = Text("", [["Ann", "said", "that", "she", "had", "left", "."]])


@torch.no_grad()
def trained(frozen, layers, rank):
    """Moves the weights at random, and checks that the merged encoder gives the live features."""
    top = TopLayers(frozen, layers, rank)
    start, random = top.activations(TEXT), torch.Generator().manual_seed(0)
    for weight in top.parameters():
        weight += weight.requires_grad * torch.randn(weight.shape, generator=random) / 20
    after, moved = frozen.after_training(top.trained_weights()), top(start)
    assert moved.abs().max() > 0.1
    assert (after(TEXT).float() - frozen(TEXT) - moved).norm() < 0.15 * moved.norm()
    return after


def test_updates_stack_on_earlier_ones_and_on_whole_weights():
    name = "encoder.layer.{}.output.dense.{}".format
    once = trained(FeatureCache(MINILM), 2, rank=4)
    twice = trained(once, 1, rank=2)
    assert [len(twice.weights[name(layer, "down")]) for layer in (3, 4)] == [4, 6]
    whole = trained(twice, 1, rank=0)
    assert name(3, "down") in whole.weights and name(4, "down") not in whole.weights
    again = trained(whole, 1, rank=2)
    assert {name(4, "weight"), name(4, "down")} <= again.weights.keys()


@pytest.mark.parametrize(
    "weights",
    [
        {"nowhere.down": (2, 384), "nowhere.up": (384, 2)},
        {"pooler.dense.down": (2, 384)},
        {"pooler.dense.up": (384, 2)},
        {"pooler.dense.down": (2, 384), "pooler.dense.up": (384, 3)},
    ],
)
def test_an_update_that_does_not_fit_is_refused(weights):
    frozen = FeatureCache(MINILM, "cpu", {name: torch.ones(size) for name, size in weights.items()})
    with pytest.raises(ModelError, match=r"no place for the weight|cannot load the encoder"):
        frozen(TEXT)
