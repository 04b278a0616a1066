from dataclasses import replace

import pytest
import torch

from coref.corpora.sample import read_sample
from coref.encoding.encoder import Encoder
from coref.models.store import read_model


@pytest.fixture(scope="session")
def model(small_model):
    """Masked, with a window and a memory that short texts overflow, and in float32."""
    saved = read_model(small_model)
    encoder = saved.settings.encoder.model_copy(update={"mask": "masked", "window": 64})
    settings = saved.settings.model_copy(update={"encoder": encoder, "max_entities": 12})
    model = replace(saved, settings=settings).load()
    model.features.encoder = Encoder(encoder, model.device, dtype=torch.float32)
    model.mention_output.bias.data += 4  # Many doubtful mentions give rollback much to revise.
    return model


@pytest.fixture(scope="session")
def dialogues():
    return read_sample("dialogue")[:2]
