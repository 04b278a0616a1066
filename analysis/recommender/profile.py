"""What unlabelled text is like, in a few numbers. None of the text is stored."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, ConfigDict

from analysis.recommender.sampling import beginning, passages, word_count
from coref.document import Text
from coref.english import SUBJECT_FORM
from coref.errors import CorpusError

if TYPE_CHECKING:
    from torch import Tensor

    from coref.active.candidates import Candidates
    from coref.models.model import Model, Shortlist

ENCODED_SUBWORDS = 1000
"""The model reads at most this much, which bounds the time of an answer."""
_PASSAGE_CHARGE = 30
"""Starting the encoder costs about as much as this many subwords."""
_COUNTED_PASSAGES = 100

_FUNCTION_WORDS = frozenset(
    """the a an this that these those some any all no not n't and or but so if as because than
    of to in on at by for with from about into up out over is are was were be been am 's 're 'm
    do does did have has had 've will would can could 'll 'd there here what which who when where
    how""".split()  # noqa: SIM905
).union(SUBJECT_FORM)


class Profile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    documents: int
    words: int
    features: dict[str, float]
    """Keyed as `FEATURES`."""
    embedding: tuple[float, ...]
    """The mean of the words' standardised encoder features."""
    mentions_per_word: dict[str, float] = {}
    """As each source model that was asked expects."""


FEATURES = {
    "document_length": "document length",  # the logarithm of its mean, in words
    "sentence_length": "sentence length",  # likewise
    "pronoun_rate": "rate of third-person pronouns",
    "dialogue_rate": "rate of first- and second-person pronouns",
    "function_word_rate": "rate of English function words",
    "subwords_per_word": "number of subwords to a word",
    "mention_density": "density of predicted mentions",
    "mention_entropy": "uncertainty about mentions",
    "cluster_entropy": "uncertainty about links",
}


def profile(
    model: Model,
    texts: Sequence[str | Text],
    effort: int = 1,
    sources: Mapping[str, Model] | None = None,
) -> Profile:
    """`effort` multiplies the size of the sample. `sources` share the model's encoder."""
    lengths = [length for text in texts if (length := word_count(text))]
    sample = list(passages(texts, effort * _COUNTED_PASSAGES))
    if not sample:
        raise CorpusError("the texts have no words")
    words = [word.lower().replace("\u2019", "'") for text in sample for word in text.words]
    persons = [SUBJECT_FORM.get(word) for word in words]
    spelled = [word for word in words if any(map(str.isalnum, word))]
    sentences = sum(bool(sentence) for text in sample for sentence in text.sentences)
    read = list(_affordable(model, sample, effort))
    vectors = encoded(model, read)
    seen, embedding = _model_view(model, read, vectors)
    expected = {
        name: _candidates(source, read, vectors).mention_probability.sum() / sum(map(len, vectors))
        for name, source in (sources or {}).items()
    }
    features = seen | {
        "document_length": np.log(np.mean(lengths)),
        "sentence_length": np.log(len(words) / sentences),
        "pronoun_rate": np.mean([person in ("he", "she", "it", "they") for person in persons]),
        "dialogue_rate": np.mean([person in ("i", "we", "you") for person in persons]),
        "function_word_rate": sum(w in _FUNCTION_WORDS for w in spelled) / max(len(spelled), 1),
    }
    return Profile(
        documents=len(lengths),
        words=sum(lengths),
        features={name: round(float(features[name]), 4) for name in FEATURES},
        embedding=tuple(round(value, 3) for value in embedding),
        mentions_per_word={name: round(float(rate), 4) for name, rate in expected.items()},
    )


def _affordable(model: Model, sample: Sequence[Text], effort: int) -> Iterator[Text]:
    subwords, left = model.features.quickest_encoder.subwords, effort * ENCODED_SUBWORDS
    for text in sample:
        owners = [word for sentence in subwords.sentences(text) for word in sentence.words]
        *_, last = islice(owners, min(left, ENCODED_SUBWORDS // 4))
        yield beginning(text, last + 1)
        left -= min(len(owners), ENCODED_SUBWORDS // 4) + _PASSAGE_CHARGE
        if left < _PASSAGE_CHARGE:
            return


def encoded(model: Model, texts: Sequence[Text]) -> list[Tensor]:
    """It goes round the feature cache, which would keep the texts' features on disk."""
    import torch

    with torch.no_grad():
        return list(model.features.quickest_encoder.encode(texts))


def shortlists(
    model: Model, texts: Sequence[Text], features: Sequence[Tensor]
) -> list[list[Shortlist]]:
    import torch

    from coref.models.model import Shortlist
    from coref.models.words import block_slices, read_words

    with torch.no_grad():
        return [
            [Shortlist(model.spans(words[b]), len(words[b])) for b in block_slices(text)]
            for text, words in zip(texts, map(read_words, texts, features), strict=True)
        ]


def _candidates(model: Model, texts: Sequence[Text], features: Sequence[Tensor]) -> Candidates:
    from coref.active.candidates import Candidates

    return Candidates(model, texts, shortlists(model, texts, features), np.zeros((0, 3), dtype=int))


def _model_view(
    model: Model, texts: Sequence[Text], features: list[Tensor]
) -> tuple[dict[str, float], list[float]]:
    import torch

    from coref.active.strategies.uncertainty import binary_entropy

    encoder, scorer = model.features.quickest_encoder, model.spans
    pool = _candidates(model, texts, features)
    vectors, probability = torch.cat(features).float(), pool.mention_probability
    pieces = sum(len(s.ids) for text in texts for s in encoder.subwords.sentences(text))
    seen = {
        "subwords_per_word": pieces / len(vectors),
        "mention_density": probability.sum() / len(vectors),
        "mention_entropy": binary_entropy(pool.mention_probability).mean(),
        "cluster_entropy": probability @ pool.cluster_entropy / max(probability.sum(), 1e-9),
    }
    return seen, ((vectors.mean(0) - scorer.feature_mean) * scorer.feature_scale).tolist()
