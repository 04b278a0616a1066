"""Clusters from the labelled arcs that annotation tools draw between mentions."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import TypeVar

_IDENTITY = re.compile(
    r"(?i)co-?r[eé]f|koref|ident|anaph|anaf|cataph|antec|same|equiv|equal|alias|refer|pronoun|"
    r"^(?:ana|cata|ref|link|chain)$"
)
_OTHER = re.compile(r"(?i)bridg|split|part|member|subset|element|near|non|^not|assoc")
_NUMBERED = re.compile(r"(?i)(?:cluster|chain|coref|entity)[-_ ]?[0-9]+")

Key = TypeVar("Key", bound=Hashable)
Place = TypeVar("Place")


def names_identity(label: str) -> bool:
    """
    >>> [names_identity(label) for label in ("Coref", "anaphoric", "bridge:ident", "Works_At")]
    [True, True, False, False]
    """
    return bool(_IDENTITY.search(label)) and not names_other_anaphora(label)


def names_other_anaphora(label: str) -> bool:
    return bool(_OTHER.search(label))


def names_cluster(label: str) -> bool:
    """Whether a mention's label is plainly the number of its cluster, as `Cluster12` is."""
    return bool(_NUMBERED.fullmatch(label))


def clusters_of(
    mentions: Iterable[Key],
    places: Mapping[Key, Place],
    links: Iterable[tuple[Key, Key]],
    related: Collection[Key] = (),
) -> list[list[Place | None]]:
    """The places of each group of linked mentions, with None for what the reader dropped.

    That is a mention with no place, or the partner of a mention that is `related` by another kind
    of anaphora, such as bridging.
    """
    return [
        [places.get(key) for key in group] + [None for key in group if key in related]
        for group in connected(mentions, links)
    ]


def connected(mentions: Iterable[Key], links: Iterable[tuple[Key, Key]]) -> list[list[Key]]:
    """The groups that links join, in the order of `mentions`."""
    parents = {mention: mention for mention in mentions}

    def root(mention: Key) -> Key:
        while parents[mention] != mention:
            parents[mention] = parents[parents[mention]]
            mention = parents[mention]
        return mention

    for one, other in links:
        parents[root(one)] = root(other)
    groups = defaultdict(list)
    for mention in parents:
        groups[root(mention)].append(mention)
    return list(groups.values())
