"""What unlabelled text is like, in a few numbers, and how far it is from other texts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, ConfigDict

from analysis.recommender.sampling import beginning, passages, word_count
from coref.document import Cluster, Text
from coref.english import SUBJECT_FORM
from coref.errors import CorpusError
from coref.models.cards import CARDS, GUIDELINES, MULTILINGUAL, member_name

if TYPE_CHECKING:
    from torch import Tensor

    from coref.models.model import Model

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
    """Statistics of some texts. It holds none of their words."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    documents: int
    words: int
    features: dict[str, float]
    """Keyed as `FEATURES`."""
    embedding: tuple[float, ...]
    """The mean of the words' standardised encoder features."""
    mentions_per_word: dict[str, float] = {}
    """By source model, the mentions that it is expected to find."""


FEATURES = {
    "document_length": 0.5,  # the logarithm of its mean, in words
    "sentence_length": 0.15,  # likewise
    "pronoun_rate": 0.01,
    "dialogue_rate": 0.015,
    "function_word_rate": 0.03,
    "subwords_per_word": 0.05,
}
"""Each with the least spread that it is given: about that between two samples of one domain."""
_EMBEDDING_SPREAD = 0.15

# Ordinary English of an unswept genre stays near the known domains in these. In other features it
# need not: quiz questions, say, have far more pronouns than any known domain.
_TELLING = {
    "function_word_rate": "rate of English function words",
    "subwords_per_word": "number of subwords to a word",
}
OUTLYING = 2.5
"""A feature is strange this many standard deviations outside the range of the known domains."""
FARTHEST_EMBEDDING = 0.25
"""All shipped domains but two are within 0.23 of another. Clinical text is 0.28 from any."""


def profiler_of(source: str) -> str:
    """The model that profiles text in place of a shipped source model.

    For English it is the one of the `gum` family with the same guidelines. Their encoder is the
    pretrained one, so profiles stay comparable when a source gets new weights.
    """
    if source == MULTILINGUAL:
        return source
    guidelines = CARDS[source].guidelines if source in CARDS else GUIDELINES["ontonotes-rules"]
    return member_name("gum", guidelines.name)


def profile(models: Mapping[str, Model], texts: Sequence[str | Text], effort: int = 1) -> Profile:
    """Profile a sample of the texts, whose size `effort` multiplies. The first model embeds it.

    Raises `CorpusError` if the texts have no words.
    """
    import torch

    lengths = [length for text in texts if (length := word_count(text))]
    sample = list(passages(texts, effort * _COUNTED_PASSAGES))
    if not sample:
        raise CorpusError("the texts have no words")
    words = [word.lower().replace("\u2019", "'") for text in sample for word in text.words]
    persons = [SUBJECT_FORM.get(word) for word in words]
    spelled = [word for word in words if any(map(str.isalnum, word))]
    sentences = sum(bool(sentence) for text in sample for sentence in text.sentences)
    model = next(iter(models.values()))
    read, subwords = (
        list(_affordable(model, sample, effort)),
        model.features.quickest_encoder.subwords,
    )
    found = list(predictions(models, read))
    vectors = torch.cat(found[0][1]).float()
    embedding = (vectors.mean(0) - model.spans.feature_mean) * model.spans.feature_scale
    features = {
        "document_length": np.log(np.mean(lengths)),
        "sentence_length": np.log(len(words) / sentences),
        "pronoun_rate": np.mean([person in ("he", "she", "it", "they") for person in persons]),
        "dialogue_rate": np.mean([person in ("i", "we", "you") for person in persons]),
        "function_word_rate": sum(w in _FUNCTION_WORDS for w in spelled) / max(len(spelled), 1),
        "subwords_per_word": sum(len(s.ids) for t in read for s in subwords.sentences(t))
        / len(vectors),
    }
    return Profile(
        documents=len(lengths),
        words=sum(lengths),
        features={name: round(float(value), 4) for name, value in features.items()},
        embedding=tuple(round(value, 3) for value in embedding.tolist()),
        mentions_per_word={
            name: round(sum(len(cluster) for own in clusters for cluster in own) / len(vectors), 4)
            for name, _, clusters in found
        },
    )


def predictions(
    models: Mapping[str, Model], texts: Sequence[Text]
) -> Iterator[tuple[str, list[Tensor], list[tuple[Cluster, ...]]]]:
    """Each model's name, its encoder's features of the texts, and its clusters in them.

    Models with the same encoder share the features. Those go round the cache, which is on disk.
    """
    import torch

    from coref.models.model import Shortlist

    by_encoder: dict[str, list[Tensor]] = {}
    for name, model in models.items():
        if (encoder := str(model.features.cache_key)) not in by_encoder:
            by_encoder[encoder] = model.features.quickest_encoder.encode(texts)
        with torch.no_grad():
            blocks = map(model.blocks, texts, by_encoder[encoder])
            shortlists = [[Shortlist(model.spans(w), len(w)) for w in own] for own in blocks]
        yield name, by_encoder[encoder], model.resolve(shortlists)


def distances(profile: Profile, known: Sequence[Profile]) -> np.ndarray:
    """How far a profile is from each known one. Genres of one corpus are about 1 apart."""
    features, embedding = _gaps(profile, known)
    return np.sqrt((features**2).mean(axis=1) + (embedding / _EMBEDDING_SPREAD) ** 2)


def oddities(profile: Profile, known: Sequence[Profile]) -> list[str]:
    """The ways in which a text is unlike every known one."""
    features, embedding = _gaps(profile, known)
    found = [
        f"its {_TELLING[name]} is far {'higher' if gaps.min() > 0 else 'lower'}"
        for name, gaps in zip(FEATURES, features.T, strict=True)
        if name in _TELLING and max(gaps.min(), -gaps.max()) > OUTLYING
    ]
    return found + ["the encoder places it far away"] * bool(embedding.min() > FARTHEST_EMBEDDING)


def _gaps(profile: Profile, known: Sequence[Profile]) -> tuple[np.ndarray, np.ndarray]:
    """The profile's features less each known one's, in standard deviations; and its embedding's."""
    own, *table = np.array(
        [[each.features[name] for name in FEATURES] for each in (profile, *known)]
    )
    spread = np.maximum(np.std(table, axis=0), list(FEATURES.values()))
    embeddings = np.array([each.embedding for each in known])
    return (own - table) / spread, np.sqrt(((embeddings - profile.embedding) ** 2).mean(axis=1))


def _affordable(model: Model, sample: Sequence[Text], effort: int) -> Iterator[Text]:
    """The beginnings of the sample's passages, up to `effort` times `ENCODED_SUBWORDS`."""
    subwords, left = model.features.quickest_encoder.subwords, effort * ENCODED_SUBWORDS
    for text in sample:
        owners = [word for sentence in subwords.sentences(text) for word in sentence.words]
        *_, last = islice(owners, min(left, ENCODED_SUBWORDS // 4))
        yield beginning(text, last + 1)
        left -= min(len(owners), ENCODED_SUBWORDS // 4) + _PASSAGE_CHARGE
        if left < _PASSAGE_CHARGE:
            return
