"""Encoding a corpus once on a node, with the work spread over all of the node's actors."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from copy import copy
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from coref.document import Text
from coref.storage import digest, home, make_private_folder
from ray_jobs.cells.protocol import Note

if TYPE_CHECKING:
    from coref.encoding.cache import FeatureCache

ENCODING_NOTE = "encoding documents"
_SHARES = 64


def encode(features: "FeatureCache", texts: Sequence[Text]) -> Iterator[Note]:
    """Fill this node's feature cache.

    Every actor cuts the missing texts into the same shares, and encodes those whose lock it gets.
    It then waits for the others' shares, and so takes over the share of an actor that has died.
    """
    from coref.encoding.cache import GPU_SHARE_WORDS, GPU_WORDS

    cache = copy(features)  # An encoder that it loads is let go at the end.
    words = sum(len(text.words) for text in texts)
    if cache.filled_by.type == "cpu":
        count = _SHARES
    elif cache.device.type == "cpu":  # The node's GPUs divide each share among them.
        count = 1 + words // GPU_WORDS
    else:
        count = min(_SHARES, 1 + words // GPU_SHARE_WORDS)
    shares: defaultdict[int, list[Text]] = defaultdict(list)
    for text in cache.missing(texts):
        shares[int(text.text_hash, 16) % count].append(text)
    locks = home() / "locks" / digest(cache.cache_key)
    make_private_folder(locks)
    turns = deque((number, False) for number in sorted(shares))
    passed, total = 0, sum(map(len, shares.values()))
    while turns:
        number, is_second_turn = turns.popleft()
        if not is_second_turn:
            yield Note(f"{ENCODING_NOTE}, {passed}/{total}")
            passed += len(shares[number])
        try:
            with FileLock(locks / str(number)).acquire(blocking=is_second_turn):
                cache.fill(shares[number])
        except Timeout:
            turns.append((number, True))
