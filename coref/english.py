"""English pronouns and forms of address. For any language, see `coref.models.word_classes`."""

_PARADIGMS = (
    "i me my mine myself",
    "you your yours yourself yourselves thou thee thy thine",
    "he him his himself",
    "she her hers herself",
    "it its itself",
    "we us our ours ourselves",
    "they them their theirs themselves themself",
)

SUBJECT_FORM = {form: forms.split()[0] for forms in _PARADIGMS for form in forms.split()}
"""From each lower-case pronoun to its subject form: "her" to "she"."""

DETERMINERS = frozenset(("a", "an", "the", "this", "that", "these", "those"))

TITLES = frozenset(("mr", "mrs", "ms", "mx", "miss", "dr", "prof", "professor", "sir", "rev"))
"""Forms of address, in lower case and without a full stop."""

GREETING = "hi|hello|hey|dear|dearest|greetings|(?:good )?(?:morning|afternoon|evening)"
"""A regular expression for the words that come before the name of the person addressed."""

PREPOSITIONS = frozenset(
    "about after against along around as at before by down for from in into of off on out over "  # noqa: SIM905
    "since through to under until up with without".split()
)

CLAUSE_OPENERS = frozenset(("who", "whom", "whose", "which", "that", "where", "when"))

FUNCTION_WORDS = frozenset(
    "again and any are away because both but had has here how if is more now once or so some than "  # noqa: SIM905
    "there today tomorrow too was well were what whether while why will would yesterday".split()
).union(PREPOSITIONS, CLAUSE_OPENERS, DETERMINERS, SUBJECT_FORM)


def starts_noun_phrase(word: str) -> bool:
    """Whether "her" or "his" before this word is likely a determiner.

    >>> [starts_noun_phrase(word) for word in ("car", "the", "to", ".")]
    [True, False, False, False]
    """
    return word[0] not in ".,;:!?)-\u2013\u2014\u201d\u2019'" and word.lower() not in FUNCTION_WORDS
