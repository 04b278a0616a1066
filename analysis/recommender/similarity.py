"""How far a text is from each known domain, and whether it is like any of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.recommender.files import Entities, KnownDomain
from analysis.recommender.profile import FEATURES, Profile

# The least spread that a feature is given, so that a few similar domains do not make all else
# look far away. Each is about the difference between two samples of one domain.
_LEAST_DEVIATION = {
    "document_length": 0.5,
    "sentence_length": 0.15,
    "pronoun_rate": 0.01,
    "dialogue_rate": 0.015,
    "function_word_rate": 0.03,
    "subwords_per_word": 0.05,
    "mention_density": 0.015,
    "mention_entropy": 0.02,
    "cluster_entropy": 0.06,
}
_EMBEDDING_DEVIATION = 0.15
_LEAST = np.array([_LEAST_DEVIATION[name] for name in FEATURES])

# Ordinary English of an unswept genre stays well inside these limits. Its other features need not:
# quiz questions, say, have far more pronouns than any known domain.
_TELLING = ("function_word_rate", "subwords_per_word")
OUTLYING = 2.5
"""A feature is strange this many standard deviations outside the range of the known domains."""
FARTHEST_EMBEDDING = 0.25
"""Each shipped domain is within 0.22 of another. Clinical text is 0.28 from the nearest."""


@dataclass(frozen=True)
class Subject:
    """A domain to advise on. `None` is a guideline that was not given."""

    profile: Profile
    singletons: bool | None = None
    entities: Entities | None = None


def distances(subject: Subject, known: Sequence[KnownDomain]) -> np.ndarray:
    """The features, the embedding and each guideline that differs all add about 1 to its square."""
    differing = [
        sum(
            None not in pair and pair[0] != pair[1]
            for pair in ((subject.singletons, d.singletons), (subject.entities, d.entities))
        )
        for d in known
    ]
    features = (feature_gaps(subject.profile, known) ** 2).mean(1)
    embedding = (embedding_gaps(subject.profile, known) / _EMBEDDING_DEVIATION) ** 2
    return np.sqrt(features + embedding + differing)


def feature_gaps(profile: Profile, known: Sequence[KnownDomain]) -> np.ndarray:
    """[domains, features]: how many standard deviations the profile lies above each domain."""
    table = np.array([_features(domain.profile) for domain in known])
    return (_features(profile) - table) / np.maximum(table.std(0), _LEAST)


def embedding_gaps(profile: Profile, known: Sequence[KnownDomain]) -> np.ndarray:
    table = np.array([domain.profile.embedding for domain in known])
    return np.sqrt(((table - profile.embedding) ** 2).mean(1))


def oddities(profile: Profile, known: Sequence[KnownDomain]) -> list[str]:
    """The ways in which a text is unlike every known domain."""
    found = []
    for (name, words), gaps in zip(FEATURES.items(), feature_gaps(profile, known).T, strict=True):
        if name in _TELLING and max(gaps.min(), -gaps.max()) > OUTLYING:
            found.append(f"its {words} is far {'higher' if gaps.min() > 0 else 'lower'}")
    if embedding_gaps(profile, known).min() > FARTHEST_EMBEDDING:
        found.append("the encoder places it far away")
    return found


def _features(profile: Profile) -> np.ndarray:
    return np.array([profile.features[name] for name in FEATURES])
