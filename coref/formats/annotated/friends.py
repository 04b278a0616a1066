"""The Character Identification corpus: episodes of scenes of utterances. A scene is a document."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Annotated, Any

from pydantic import BeforeValidator

from coref.document import Document, Span
from coref.formats.input_file import InputFile
from coref.formats.json_records import Record

_NOT_ENTITIES = {"#GENERAL#", "#OTHER#", "#ALL#"}


def _gather_entities(mention: Any) -> Any:
    return [*mention[:2], mention[2:]] if isinstance(mention, list) else mention


_Mention = Annotated[tuple[int, int, list[str]], BeforeValidator(_gather_entities)]


class _Utterance(Record):
    speakers: tuple[str, ...] = ()
    tokens: list[list[str]]
    character_entities: tuple[list[_Mention], ...] = ()


class _Scene(Record):
    scene_id: str | None = None
    utterances: list[_Utterance]


class _Episode(Record):
    scenes: list[_Scene]


class _Season(Record):
    episodes: list[_Episode]


def recognises(value: dict[str, Any]) -> bool:
    return "episodes" in value


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    for i, episode in enumerate(_Season.check(value, line, file).episodes):
        for j, scene in enumerate(episode.scenes):
            yield _document(scene, f"episodes[{i}].scenes[{j}]", line, file)


def _document(scene: _Scene, place: str, line: int, file: InputFile) -> Document:
    sentences, speakers, offset = [], [], 0
    clusters: dict[str, list[Span]] = defaultdict(list)
    for index, utterance in enumerate(scene.utterances):
        speaker = ", ".join(utterance.speakers)
        for words, mentions in zip_longest(utterance.tokens, utterance.character_entities):
            words = words or []
            for begin, end, entities in mentions or []:
                if not 0 <= begin < end <= len(words):
                    raise file.error(
                        line,
                        f"{place}.utterances[{index}]: the mention {[begin, end]} is not within "
                        f"its sentence of {len(words)} words",
                    )
                if len(entities) == 1 and entities[0] not in _NOT_ENTITIES:
                    clusters[entities[0]].append((offset + begin, offset + end - 1))
                else:
                    file.repaired(line, "mentions of several people or of nobody dropped")
            sentences.append(words)
            speakers.append(speaker)
            offset += len(words)
    return file.document(line, scene.scene_id or "", sentences, speakers, clusters.values())
