"""Matching a system's documents to the key's, for scoring."""

import logging
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from coref.document import Document
from coref.errors import CorpusError

logger = logging.getLogger(__name__)


def pair_documents(
    key: Sequence[Document], response: Sequence[Document]
) -> list[tuple[Document, Document | None]]:
    """Each key document with its response, if any. Whatever is amiss gets a warning."""
    matched: dict[int, Document] = {}
    spare = list(response)

    def match(identify: Callable[[Document], Hashable]) -> list[Document]:
        waiting: dict[Hashable, deque[Document]] = defaultdict(deque)
        for document in spare:
            waiting[identify(document)].append(document)
        found = []
        for index, document in enumerate(key):
            if index not in matched and (candidates := waiting.get(identify(document))):
                matched[index] = candidates.popleft()
                found.append(document)
        spare[:] = [document for candidates in waiting.values() for document in candidates]
        return found

    match(lambda document: (_plain_id(document), document.words))
    renamed = match(lambda document: document.words)
    reworded = match(_plain_id)
    if not matched:
        raise CorpusError(
            "no document of the response has the id or the words of one in the key: "
            f"the key starts with {key[0].id!r}, and the response with {response[0].id!r}"
        )
    missing = [document for index, document in enumerate(key) if index not in matched]
    _warn("documents matched by their words, as their ids differ", renamed)
    _warn("documents whose words differ from the key's, scored by position", reworded)
    _warn("documents missing from the response, scored as having no mentions", missing)
    _warn("documents missing from the key, not scored", spare)
    return [(document, matched.get(index)) for index, document in enumerate(key)]


def _plain_id(document: Document) -> str:
    """Part 2 of a CoNLL document is `name_2` in most jsonlines exports, and part 0 is `name_0`."""
    return re.sub(r"_part(?=[0-9]+$)", "_", document.id).removesuffix("_0")


def _warn(kind: str, documents: Sequence[Document]) -> None:
    if documents:
        ids = [document.id for document in documents[:5]] + ["..."] * (len(documents) > 5)
        logger.warning("%s: %d (%s)", kind, len(documents), ", ".join(ids))
