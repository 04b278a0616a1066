"""Characters that take no room on a page, and emoji. Neither is part of a name."""

import regex

INVISIBLE = (
    "\u00ad\u034f\u061c\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e"
    "\u2060\u2061\u2062\u2063\u2064\u2066\u2067\u2068\u2069\ufeff"
)
"""The soft hyphen, zero-width spaces and joiners, and marks of writing direction."""

EMOJI = regex.compile(
    r"\p{Extended_Pictographic}\ufe0f"
    r"|[\p{Emoji_Presentation}\u2764\U0001f300-\U0001faff\U000e0020-\U000e007f]\ufe0f?"
)
"""Leaves out the signs that are text by default, such as copyright, male and female."""

_REMOVED = str.maketrans("", "", INVISIBLE)


def visible(text: str) -> str:
    """The text without its invisible characters.

    >>> visible("\\u200bMar\\u00adtha")
    'Martha'
    """
    return text if text.isascii() else text.translate(_REMOVED)
