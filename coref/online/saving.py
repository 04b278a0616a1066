"""Saving an ICoref resolver's state as safetensors bytes, with all else in their header."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.numpy import load, save

from coref.encoding.windows import Window
from coref.errors import CorpusError
from coref.models.confidence import Link
from coref.models.icoref import Memory
from coref.models.linker import Entities
from coref.models.names import Name, Names
from coref.models.store import read_header
from coref.models.words import Surface
from coref.online.reading import LiveReader
from coref.online.resolver import OnlineResolver, State

FORMAT_VERSION = 1


def pack(resolver: OnlineResolver, about: dict[str, Any]) -> bytes:
    """A resolver's settled state, but for the reader's `past`, as bytes, with any JSON `about`."""
    state, links = resolver.settled()
    reader, memory = state.reader, state.memory
    assert isinstance(reader, LiveReader)
    arrays = {name: tensor.numpy() for name, tensor in vars(memory.entities).items()}
    latest = memory.names[0].latest
    names = list({name.rank: name for name in latest.values()}.values())
    arrays |= {f"names.{f}": np.array([getattr(name, f) for name in names]) for f in Name._fields}
    header = {
        "format_version": FORMAT_VERSION,
        "about": about,
        "reader": [asdict(reader.window), reader.speaker],
        "surface": asdict(state.surface),
        "links": links,
        "names": [(key, name.rank) for key, name in latest.items()],
    }
    return save(arrays, {"corefsweep": json.dumps(header)})


@contextmanager
def unpacked(content: bytes) -> Iterator[tuple[dict[str, Any], Callable[[OnlineResolver], None]]]:
    """Yield the `about` of packed bytes, and a function that restores a new resolver from them.

    Raises `CorpusError` if the bytes, or what the caller's block takes from them, are damaged.
    """

    def restore(resolver: OnlineResolver) -> None:
        start, _ = resolver.settled()
        assert isinstance(start.reader, LiveReader)
        window, speaker = header["reader"]
        reader = replace(start.reader, window=Window(**window), speaker=speaker)
        entities = Entities(*(torch.tensor(arrays[each.name]) for each in fields(Entities)))
        if [t.shape for t in entities] != [t.shape for t in start.memory.entities]:
            raise ValueError("its memory has another shape than the model's")
        rows = zip(*(arrays[f"names.{each}"] for each in Name._fields), strict=True)
        by_rank = {int(rank): Name(int(rank), *rest) for rank, *rest in rows}
        names = Names({key: by_rank[rank] for key, rank in header["names"]})
        links = [Link(tuple(span), *rest) for span, *rest in header["links"]]
        memory = Memory(entities, torch.tensor([len(links)]), [names])
        resolver.resume(State(reader, Surface(**header["surface"]), memory), links)

    try:
        arrays, header = load(content), read_header(content)
        if header["format_version"] > FORMAT_VERSION:
            raise CorpusError(
                "the conversation was saved by a newer corefsweep; upgrade to open it"
            )
        yield header["about"], restore
    except (SafetensorError, IndexError, KeyError, TypeError, ValueError) as error:
        raise CorpusError(
            "this is not what a conversation's `save` gave, or it is damaged"
        ) from error
