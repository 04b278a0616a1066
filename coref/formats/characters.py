"""Mentions given in characters, fitted to words. A word is divided sooner than lose a mention."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise

from coref.document import Document
from coref.formats.input_file import InputFile
from coref.formats.language import detect
from coref.formats.raw import RawText, Stretch, missing_rules, tokenise


def read_raw(
    file: InputFile, line: int, id: str, source: str, clusters: Iterable[Iterable[Stretch]] = ()
) -> Document:
    """Tokenise a text. No sentence ends within a mention."""
    trimmed = _trimmed(file, line, source, clusters)
    language = file.options.language or _detected(file, line, source)
    raw = tokenise(id, source, language)
    starts = [start for start, _ in raw.characters]

    def is_in_a_word(character: int) -> bool:
        index = bisect_right(starts, character) - 1
        return index >= 0 and character < raw.characters[index][1]

    mentions = [mention for cluster in trimmed for mention in cluster]
    if not all(is_in_a_word(start) and is_in_a_word(end - 1) for start, end in mentions):
        raw = tokenise(id, source, language, keep_names=True)
    return _document(file, line, _joined_within(raw, mentions), trimmed)


def read_tokenised(
    file: InputFile, line: int, raw: RawText, clusters: Iterable[Iterable[Stretch]]
) -> Document:
    """For a text whose words and sentences are given, and cover all of it but the blanks."""
    return _document(file, line, raw, _trimmed(file, line, raw.source, clusters))


def read_words(
    file: InputFile,
    line: int,
    id: str,
    source: str,
    words: Sequence[Stretch],
    clusters: Iterable[Iterable[Stretch]],
) -> Document:
    """For a text whose words are given, and whose sentences are not."""
    trimmed = _trimmed(file, line, source, clusters)
    language = file.options.language or _detected(file, line, source)
    divided = tokenise(id, source, language, keep_names=True)
    starts = [start for start, _ in words]
    firsts = {bisect_left(starts, sentence[0][0]) for sentence in _by_sentence(divided)}
    sentences = [list(words[a:b]) for a, b in pairwise(sorted({0, *firsts, len(words)}))]
    raw = RawText.of_stretches(id, source, sentences, [])
    mentions = [mention for cluster in trimmed for mention in cluster]
    return _document(file, line, _joined_within(raw, mentions), trimmed)


def _detected(file: InputFile, line: int, source: str) -> str:
    language = detect(source)
    if lack := missing_rules(language):
        file.repaired(line, f"texts in {language} divided by general rules, as spaCy {lack}")
        return "xx"
    return language


def _trimmed(
    file: InputFile, line: int, source: str, clusters: Iterable[Iterable[Stretch]]
) -> list[list[Stretch]]:
    trimmed: list[list[Stretch]] = []
    for cluster in clusters:
        trimmed.append([])
        for start, end in cluster:
            if not 0 <= start <= end <= len(source):
                raise file.error(
                    line,
                    f"the mention {[start, end]} is not within the text's {len(source)} "
                    "characters; offsets count from 0, and the end is exclusive",
                )
            text = source[start:end]
            if text.strip():
                trimmed[-1].append((end - len(text.lstrip()), start + len(text.rstrip())))
            else:
                file.repaired(line, "mentions of no characters dropped")
    return trimmed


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


def _document(file: InputFile, line: int, raw: RawText, clusters: list[list[Stretch]]) -> Document:
    cuts = sorted({cut for cluster in clusters for mention in cluster for cut in mention})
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
    first = {start: index for index, (start, _) in enumerate(raw.characters)}
    last = {end: index for index, (_, end) in enumerate(raw.characters)}
    spans = [[(first[start], last[end]) for start, end in cluster] for cluster in clusters]
    return file.document(line, raw.id, raw.sentences, raw.speakers, spans, raw)
