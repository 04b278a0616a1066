"""The Character Identification corpus: episodes of scenes of utterances. A scene is a document."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from coref.document import Document, Span
from coref.formats.source import Source

_NOT_ENTITIES = {"#GENERAL#", "#OTHER#", "#ALL#"}


def read_friends(record: dict[str, Any], line: int, source: Source) -> Iterator[Document]:
    for episode in record["episodes"]:
        for scene in episode["scenes"]:
            sentences, speakers, offset = [], [], 0
            clusters: dict[str, list[Span]] = defaultdict(list)
            for utterance in scene["utterances"]:
                for words, mentions in zip(utterance["tokens"], utterance["character_entities"]):
                    for begin, end, *entities in mentions:
                        if len(entities) == 1 and entities[0] not in _NOT_ENTITIES:
                            clusters[entities[0]].append((offset + begin, offset + end - 1))
                    sentences.append(words)
                    speakers.append(", ".join(utterance["speakers"]))
                    offset += len(words)
            yield source.document(line, scene["scene_id"], sentences, speakers, clusters.values())
