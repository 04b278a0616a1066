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
"""From each lower-case form to the one that stands for its paradigm: "her" to "she"."""

DETERMINERS = frozenset(("a", "an", "the", "this", "that", "these", "those"))

TITLES = frozenset(("mr", "mrs", "ms", "mx", "miss", "dr", "prof", "professor", "sir", "rev"))
"""In lower case, and without a full stop."""

GREETING = "hi|hello|hey|dear|dearest|greetings|(?:good )?(?:morning|afternoon|evening)"
"""A regular expression for the words that come before the name of the person addressed."""
