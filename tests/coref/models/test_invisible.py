"""Words that a corpus gives with invisible characters in them."""

import torch

from coref.document import Text
from coref.encoding.windows import Subwords
from coref.models.words import read_words

PLAIN = Text("d", [["Ida", "met", "her"], ["I", "left"]], ["Ida", "Ida"])
MARKED = Text("d", [["I\u00adda", "met", "\u200bher"], ["I\u2060", "left"]], ["Ida\u200e", "Ida"])


class Characters:
    """A tokenizer with an id for each character."""

    pad_token_id = unk_token_id = 0

    def __call__(self, text, **_):
        return {"input_ids": list(map(ord, text))}


def test_the_head_reads_the_same_names_and_pronouns():
    plain, marked = (read_words(text, torch.empty(0)) for text in (PLAIN, MARKED))
    assert all(map(torch.equal, plain, marked))


def test_the_encoder_sees_the_same_subwords():
    subwords = Subwords(Characters())
    plain, marked = (next(subwords.sentences(text)).ids for text in (PLAIN, MARKED))
    assert plain == marked == list(map(ord, " Ida : Ida met her"))
