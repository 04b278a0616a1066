"""What counts as a mention under some guidelines, for a person or a model new to annotating.

An example is written as the page shows it: `[words]1` is a mention of entity 1.
"""

import re
from typing import NamedTuple


class Rule(NamedTuple):
    says: str
    example: str


class Guidance(NamedTuple):
    summary: str
    rules: list[Rule]

    def as_text(self, notes: str = "") -> str:
        """The summary, each rule with its example, and then a team's own `notes`."""
        rules = (f"- {rule.says} Example: {rule.example}" for rule in self.rules)
        return "\n".join([self.summary, *rules, notes]).strip()


_WHOLE_PHRASE = Rule(
    "Take the whole phrase, with its article and all that describes it.",
    "[The old nurse who lives in [Leeds]2]1 said that [she]1 would come.",
)
_NESTED = Rule(
    "A mention may lie inside another. Possessive pronouns count.",
    "[Maria]1 rang [[her]1 brother]2, and [he]2 answered.",
)
_NO_REFERENT = Rule(
    "A word that stands for nothing is no mention.",
    "It is raining, so [Tom]1 stays where [he]1 is.",
)
_BY_ENTITIES = {
    "all": Guidance(
        "A mention is a name, a noun phrase or a pronoun that stands for anything: a person, a "
        "place, a thing or an idea.",
        [
            Rule(
                "Mentions of the same thing form one entity, and share a colour and a number.",
                "[Ann]1 sold [the car]2 because [it]2 scared [her]1.",
            ),
            _WHOLE_PHRASE,
            _NESTED,
            _NO_REFERENT,
        ],
    ),
    "some": Guidance(
        "A mention is a name, a noun phrase or a pronoun that stands for people, a place or an "
        "organisation. Other things are not marked.",
        [
            Rule(
                "Mentions of the same person or place form one entity, with one colour and number.",
                "[Ann]1 sold the car to [the bank]2 because [it]2 had asked [her]1.",
            ),
            _WHOLE_PHRASE,
            _NESTED,
            Rule(
                "A phrase that only says what someone is does not join their entity.",
                "[Tom]1 is [a baker]2, and [he]1 rises early.",
            ),
        ],
    ),
    "people": Guidance(
        "A mention is a name, a noun or a pronoun that stands for one person. Groups, places and "
        "things are not marked.",
        [
            Rule(
                "Mentions of the same person form one entity, and share a colour and a number.",
                "[Ann Lee]1 sold the car because it scared [her]1.",
            ),
            Rule(
                "Take just the name, or the main word of the phrase.",
                "The old [nurse]1 from Leeds rang [her]1 [brother]2.",
            ),
            Rule(
                "In a conversation, I and you belong to whoever is meant. We and they are groups.",
                "Jo: [I]1 told [you]2 that they left. Al: [You]1 did not.",
            ),
        ],
    ),
}
_SINGLETONS = {
    True: Rule(
        "Mark an entity even if it is mentioned only once.", "[Ann]1 met [Tom]2, and [she]1 smiled."
    ),
    False: Rule(
        "Mark an entity only if it is mentioned twice or more, here or elsewhere in the document.",
        "[Ann]1 met Tom, and [she]1 smiled.",
    ),
}


def guidance(entities: str, singletons: bool) -> Guidance:
    """The rules for marking `all` entities, `some` or `people`, with or without singletons."""
    summary, rules = _BY_ENTITIES[entities]
    if not singletons:
        rules = [Rule(says, _without_singletons(example)) for says, example in rules]
    return Guidance(summary, [*rules, _SINGLETONS[singletons]])


def _without_singletons(example: str) -> str:
    def kept(mention: re.Match[str]) -> str:
        return mention[0] if example.count(mention[2]) > 1 else mention[1]

    return re.sub(r"\[([^][]*)(\]\d)", kept, example)
