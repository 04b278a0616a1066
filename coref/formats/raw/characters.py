"""Documents from raw text and mentions in characters. A word is divided where a mention ends."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise

from coref.document import Document, Span
from coref.formats.input_file import InputFile
from coref.formats.language import detect
from coref.formats.raw.tokeniser import RawText, Stretch, missing_rules, tokenise
from coref.invisible import INVISIBLE

Clusters = Iterable[Iterable[Stretch | None]]
"""Mentions in characters, by cluster. None stands for a mention that the reader dropped."""

_NO_CHARACTERS = "mentions of no characters dropped"


def read_raw(file: InputFile, line: int, id: str, source: str, clusters: Clusters = ()) -> Document:
    """Tokenise a text into a document with these clusters. No sentence ends within a mention."""
    trimmed = _trimmed(file, line, source, clusters)
    language = _language(file, line, source)
    raw = tokenise(id, source, language)
    starts = [start for start, _ in raw.characters]

    def is_in_a_word(character: int) -> bool:
        index = bisect_right(starts, character) - 1
        is_in_one = index >= 0 and character < raw.characters[index][1]
        return is_in_one or source[character] in INVISIBLE

    mentions = _mentions(trimmed)
    if not all(is_in_a_word(start) and is_in_a_word(end - 1) for start, end in mentions):
        raw = tokenise(id, source, language, keep_names=True)
    return _document(file, line, _joined_within(raw, mentions), trimmed)


def read_tokenised(file: InputFile, line: int, raw: RawText, clusters: Clusters) -> Document:
    """Like `read_raw`, for a text whose words and sentences are given, and cover all of it."""
    return _document(file, line, raw, _trimmed(file, line, raw.source, clusters))


def read_words(
    file: InputFile,
    line: int,
    id: str,
    source: str,
    words: Sequence[Stretch],
    clusters: Clusters,
) -> Document:
    """Like `read_raw`, for a text whose words are given, and whose sentences are not."""
    trimmed = _trimmed(file, line, source, clusters)
    language = _language(file, line, source)
    divided = tokenise(id, source, language, keep_names=True)
    starts = [end - len(source[start:end].lstrip(INVISIBLE)) for start, end in words]
    firsts = {bisect_left(starts, sentence[0][0]) for sentence in _by_sentence(divided)}
    sentences = [list(words[a:b]) for a, b in pairwise(sorted({0, *firsts, len(words)}))]
    raw = RawText.of_stretches(id, source, sentences, [])
    return _document(file, line, _joined_within(raw, _mentions(trimmed)), trimmed)


def _mentions(clusters: Clusters) -> list[Stretch]:
    return [mention for cluster in clusters for mention in cluster if mention]


def _language(file: InputFile, line: int, source: str) -> str:
    if file.options.language:
        return file.options.language
    language = detect(source)
    if lack := missing_rules(language):
        file.repaired(line, f"texts in {language} divided by general rules, as spaCy {lack}")
        return "xx"
    return language


def _trimmed(file: InputFile, line: int, source: str, clusters: Clusters) -> Clusters:
    def trim(start: int, end: int) -> Stretch | None:
        if not 0 <= start <= end <= len(source):
            raise file.error(
                line,
                f"the mention {[start, end]} is not within the text's {len(source)} "
                "characters; offsets count from 0, and the end is exclusive",
            )
        if not (text := source[start:end]).strip():
            file.repaired(line, _NO_CHARACTERS)
            return None
        return end - len(text.lstrip()), start + len(text.rstrip())

    return [[mention and trim(*mention) for mention in cluster] for cluster in clusters]


def _by_sentence(raw: RawText) -> list[Sequence[Stretch]]:
    return [raw.characters[first:last] for first, last in pairwise(raw.sentence_starts)]


def _joined_within(raw: RawText, mentions: list[Stretch]) -> RawText:
    sentences: list[list[Stretch]] = []
    speakers: list[str] = []
    waiting, reach = sorted(mentions, reverse=True), 0
    for words, speaker in zip(_by_sentence(raw), raw.speakers, strict=True):
        while waiting and waiting[-1][0] < words[0][0]:
            reach = max(reach, waiting.pop()[1])
        if reach > words[0][0] and speakers[-1] == speaker:
            sentences[-1] += words
        else:
            sentences.append(list(words))
            speakers.append(speaker)
    return RawText.of_stretches(raw.id, raw.source, sentences, speakers)


def _document(file: InputFile, line: int, raw: RawText, clusters: Clusters) -> Document:
    cuts = sorted({cut for mention in _mentions(clusters) for cut in mention})
    sentences = [
        [
            piece
            for start, end in words
            for piece in pairwise(
                [start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end]
            )
        ]
        for words in _by_sentence(raw)
    ]
    raw = RawText.of_stretches(raw.id, raw.source, sentences, list(raw.speakers))
    starts, ends = ([word[side] for word in raw.characters] for side in (0, 1))

    def words_within(start: int, end: int) -> Span | None:
        first, last = bisect_left(starts, start), bisect_right(ends, end) - 1
        file.repaired(line, _NO_CHARACTERS, first > last)
        return None if first > last else (first, last)

    spans = [[mention and words_within(*mention) for mention in cluster] for cluster in clusters]
    return file.document(line, raw.id, raw.sentences, raw.speakers, spans, raw)
