from functools import cache

import pytest
import torch

from coref.encoding.encoder import Encoder
from coref.settings import EncoderSettings

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """Encoders of any family with random weights, in float32, with a window of 32 subwords."""
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    from coref.encoding.hub import fetch_encoder

    named = EncoderSettings(name="sentence-transformers/all-MiniLM-L6-v2")
    tokenizer = AutoTokenizer.from_pretrained(fetch_encoder(named))

    @cache
    def make(family, mask="masked", **more):
        folder = tmp_path_factory.mktemp(family)
        config = AutoConfig.for_model(
            family, vocab_size=len(tokenizer), pad_token_id=0, initializer_range=0.2, **SIZES | more
        )
        torch.manual_seed(0)
        AutoModel.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        settings = EncoderSettings(name=str(folder), layers=(1, 2), window=32, mask=mask)
        return Encoder(settings, torch.device("cpu"), dtype=torch.float32)

    return make
