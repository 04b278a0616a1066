"""From what a team says of its guidelines to the kind of source model that follows them."""

from analysis.recommender.files import Entities, KnownDomain
from coref.models.cards import CARDS, GUIDELINES, member_name
from coref.models.sources import fitting_sources

FAMILY_MEMBERS = tuple(
    member_name(family, name) for family in ("general", "gum") for name in GUIDELINES
)
"""The English source models that come in one for each set of guidelines."""

PROFILERS = {name: member_name("gum", name) for name in GUIDELINES}
"""By guidelines, the models that profile English text. Their encoder is the pretrained one, so
that profiles stay comparable when a source model gets new weights."""

IN_PLAIN_WORDS = {
    "all-entities": "everything that a phrase refers to, even once",
    "ontonotes-rules": "everything that is mentioned twice or more",
    "people-places": "people, places and organisations only",
    "characters": "single people only, by their name or pronoun",
}


def guidelines_of(entities: Entities | None, singletons: bool | None) -> str:
    """The entities matter first. What is not said is taken to be marked.

    >>> guidelines_of(None, None), guidelines_of("all", False), guidelines_of("some", False)
    ('all-entities', 'ontonotes-rules', 'people-places')
    """
    return CARDS[fitting_sources(entities, singletons)[0]].guidelines.name


def guidelines_of_source(name: str, otherwise: str) -> str:
    """Any other model is the only one of its evidence, and serves whatever the guidelines."""
    return CARDS[name].guidelines.name if name in FAMILY_MEMBERS else otherwise


def declared_source(domain: KnownDomain, sources: list[str]) -> str | None:
    """Of the sources that a domain was run from, the one for its guidelines."""
    wanted = guidelines_of(domain.entities, domain.singletons)
    return next((name for name in sources if guidelines_of_source(name, wanted) == wanted), None)
