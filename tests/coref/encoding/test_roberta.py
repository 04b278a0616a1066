"""Our own RoBERTa against that of transformers."""

import pytest
import torch
from transformers import AutoTokenizer

from coref.corpora import load_corpus
from coref.document import Text
from coref.encoding import roberta
from coref.encoding.encoder import Encoder
from coref.encoding.hub import fetch_encoder
from coref.encoding.windows import Subwords
from coref.settings import EncoderSettings

ODD = [
    "",
    "<s>",
    "<pad>",
    "Zoë",
    "你好",
    "😀",
    "a b",
    "x\u00a0y",
    "\ufb01n",
    "İ",
    "don\u2019t",
    "\t",
    "½",
]


@pytest.mark.parametrize("name", roberta.NAMES)
def test_it_gives_the_same_subwords_and_states(name):
    settings, cpu = EncoderSettings(name=name, layers=(1, 2)), torch.device("cpu")
    ours, theirs = (Encoder(settings, cpu, {}, torch.float32, each) for each in (False, True))
    assert isinstance(ours.network, roberta.Roberta)
    assert not isinstance(theirs.network, roberta.Roberta)
    theirs.subwords = Subwords(AutoTokenizer.from_pretrained(fetch_encoder(settings)))
    texts = [load_corpus("sample-dialogue").documents[0].text, Text("", [ODD, ["Hi"]])]
    windows = [ours.windows(text)[0] for text in texts]
    assert windows == [theirs.windows(text)[0] for text in texts]
    for batch in (windows[:1], windows):
        for masked in (False, True):
            one, other = (e.hidden_states(batch, masked=masked)[-1] for e in (ours, theirs))
            torch.testing.assert_close(one, other, atol=1e-4, rtol=1e-4)
