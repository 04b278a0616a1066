"""Two tokenisations of one text, brought to the same words so that their spans can be compared."""

from bisect import bisect_left
from itertools import accumulate, pairwise

from coref.document import Document, Span
from coref.invisible import EMOJI, visible

_TREEBANK = {
    **{"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"},
    **{"/.": ".", "/?": "?", "/-": "-"},
}
_QUOTES = str.maketrans(dict.fromkeys("`\u2018\u2019", "'") | dict.fromkeys('"\u201c\u201d', "''"))


def letters(document: Document) -> str:
    """Its visible characters but emoji, with Penn Treebank escapes undone and quotes made plain."""
    return "".join(map(_plain, document.words))


def on_common_words(key: Document, response: Document) -> tuple[Document, Document]:
    """Both in the key's sentences, and divided wherever either is. Their `letters` are equal."""
    text = letters(key)
    key_starts, response_starts = (
        list(accumulate((len(_plain(word)) for word in one.words), initial=0))
        for one in (key, response)
    )
    cuts = sorted({*key_starts, *response_starts})
    whole = dict(zip(pairwise(key_starts), key.words, strict=True))
    words = [whole.get((start, end), text[start:end]) for start, end in pairwise(cuts)]
    bounds = [bisect_left(cuts, key_starts[start]) for start in key.sentence_starts]
    sentences = tuple(tuple(words[first:last]) for first, last in pairwise(bounds))

    def divided(document: Document, starts: list[int]) -> Document:
        word_at = [bisect_left(cuts, start) for start in starts]
        seen: set[Span] = set()
        clusters = []
        for cluster in document.clusters:
            # A word of blanks has no place here, so a span may vanish or meet another.
            spans = {(word_at[start], word_at[end + 1] - 1) for start, end in cluster} - seen
            seen |= spans
            clusters.append(tuple(span for span in spans if span[0] <= span[1]))
        return Document(document.id, sentences, key.speakers, tuple(clusters))

    return divided(key, key_starts), divided(response, response_starts)


def _plain(word: str) -> str:
    word = word if word.isascii() else EMOJI.sub("", visible(word))
    return "".join(_TREEBANK.get(word, word).translate(_QUOTES).split())
