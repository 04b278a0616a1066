"""The mask, and the key/value cache against plain passes of the encoder."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from coref.document import Text
from coref.errors import ModelError
from coref.online import reading
from coref.online.reading import LiveReader

FAMILIES = ["bert", "roberta", "distilbert", "modernbert"]
WORDS = st.sampled_from(["Ann", "she", "left", ".", "antidisestablishment", "", "[PAD]"])
SENTENCES = st.lists(WORDS, max_size=6) | st.lists(WORDS, min_size=30, max_size=40)
TURNS = st.lists(
    st.tuples(SENTENCES, st.sampled_from(["", "Ann", "Bo Li"])), min_size=1, max_size=9
)


def stream(encoder, turns, size=1):
    reader, parts = LiveReader(encoder), []
    for start in range(0, len(turns), size):
        features, reader = reader.read(Text("", *zip(*turns[start : start + size], strict=True)))
        parts.append(features)
    return torch.cat(parts)


def close(one, other):
    return torch.allclose(one, other, atol=5e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_mask_hides_later_sentences_and_nothing_else(tiny_encoder, family):
    def middle_word(mask, first="Ann", own="left", later="yes"):
        text = Text("", [[first], ["she", own], [later]])
        return tiny_encoder(family, mask).encode([text])[0][1]

    plain = middle_word("masked")
    assert torch.equal(plain, middle_word("masked", later="no"))
    assert not close(plain, middle_word("masked", first="Bob"))
    assert not close(plain, middle_word("masked", own="came"))
    assert not torch.equal(middle_word("full"), middle_word("full", later="no"))


def test_an_encoder_that_sees_past_the_mask_is_refused(tiny_encoder):
    with pytest.raises(ModelError, match="cannot hide later sentences"):
        tiny_encoder("convbert", embedding_size=32)


def test_local_layers_stay_local_under_the_mask(tiny_encoder):
    encoder = tiny_encoder("modernbert", local_attention=4, global_attn_every_n_layers=2)
    encoder.network.layers[0].attn.Wo.weight.zero_()  # Only the local layer mixes words now.
    a, b = encoder.encode([Text("", [[first, "a", "b", "c"]]) for first in ("yes", "no")])
    assert not close(a[2], b[2])
    assert torch.equal(a[3], b[3])


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=15)
@given(turns=TURNS)
def test_a_stream_has_the_features_of_the_whole_text(tiny_encoder, family, turns):
    encoder = tiny_encoder(family)
    assert close(stream(encoder, turns), encoder.encode([Text("", *zip(*turns, strict=True))])[0])


@pytest.mark.parametrize("family", ["bert", "roberta"])
@settings(max_examples=15)
@given(turns=TURNS, size=st.integers(2, 4))
def test_blocks_with_the_cache_equal_blocks_without(tiny_encoder, family, turns, size):
    encoder = tiny_encoder(family)
    cached = stream(encoder, turns, size)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "can_extend", lambda encoder: False)
        assert close(cached, stream(encoder, turns, size))


def test_the_sentences_of_a_block_see_each_other_as_if_they_were_one(tiny_encoder):
    encoder = tiny_encoder("bert")
    sentences = [["Ann", "left"], ["she", "ran"], ["Bob", "came"], ["he", "sat"]] * 5
    merged = [one + two for one, two in zip(sentences[::2], sentences[1::2], strict=True)]
    blocks = stream(encoder, [(sentence, "") for sentence in sentences], 2)
    assert close(blocks, encoder.encode([Text("", merged)])[0])
    assert not close(blocks, encoder.encode([Text("", sentences)])[0])


def test_with_full_attention_a_sentence_has_the_features_of_its_prefix(tiny_encoder):
    encoder = tiny_encoder("bert", "full")
    sentences = [["Ann", "left", word] for word in "abcdefghijklmn"]
    prefixes = encoder.encode([Text("", sentences[: n + 1]) for n in range(len(sentences))])
    streamed = stream(encoder, [(sentence, "") for sentence in sentences])
    assert close(streamed, torch.cat([features[-3:] for features in prefixes]))


def test_a_step_encodes_only_the_new_sentence(tiny_encoder):
    encoder, rows = tiny_encoder("roberta"), []
    dense = encoder.network.encoder.layer[0].intermediate
    with dense.register_forward_hook(lambda _, inputs, __: rows.append(inputs[0].shape[1])):
        stream(encoder, [(["a"] * 9, "")] * 5)
    opening, context = 1, 7
    assert rows == [opening + 9, 9, 9, opening + context + 9, 9]
