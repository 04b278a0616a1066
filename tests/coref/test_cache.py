"""Damaged entries, the limit on memory maps, and `corefsweep cache`."""

import os
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from coref import cache as checksums
from coref.encoding import tensor_cache
from coref.encoding.tensor_cache import TensorCache
from sweeps.cli.app import main

VALUES = {"values": torch.arange(6.0), "counts": torch.arange(2)}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path))
    return TensorCache("features")


def flip(path, position):
    with path.open("r+b") as file:
        file.seek(position, os.SEEK_END if position < 0 else os.SEEK_SET)
        byte = file.read(1)[0]
        file.seek(-1, os.SEEK_CUR)
        file.write(bytes([byte ^ 1]))


def test_an_entry_with_any_byte_changed_is_made_again(cache):
    cache.put("entry", VALUES)
    path = cache.folder / "entry.safetensors"
    whole = path.read_bytes()
    for position in range(len(whole)):
        flip(path, position)
        assert cache.get("entry") is None
        assert cache.get_or_make("entry", lambda: VALUES)["values"].equal(VALUES["values"])
        assert path.read_bytes() == whole


def test_a_process_reads_a_file_once_unless_it_changes(cache, monkeypatch):
    cache.put("entry", VALUES)
    path, reads, checksum = cache.folder / "entry.safetensors", [], checksums._checksum
    monkeypatch.setattr(checksums, "_TICK_NANOSECONDS", -(10**10))
    monkeypatch.setattr(checksums, "_checksum", lambda path: reads.append(path) or checksum(path))
    assert "entry" in cache and not reads
    assert cache.get("entry") and cache.get("entry") and len(reads) == 1
    before = path.stat().st_ctime_ns
    flip(path, -1)
    while path.stat().st_ctime_ns == before:
        path.touch()
    assert cache.get("entry") is None


def test_an_entry_with_no_checksum_is_made_again(cache):
    cache.folder.mkdir(parents=True)
    save_file({"values": torch.zeros(6)}, cache.folder / "entry.safetensors")
    assert cache.get("entry") is None
    assert cache.get_or_make("entry", lambda: VALUES)["values"].equal(VALUES["values"])
    assert cache.get_or_make("entry", pytest.fail)["values"].equal(VALUES["values"])


def test_entries_beyond_the_limit_on_maps_are_read_until_maps_are_free_again(cache, monkeypatch):
    def maps():
        return Path("/proc/self/maps").read_text().count(str(cache.folder))

    monkeypatch.setattr(tensor_cache, "MOST_MAPS", 3)
    monkeypatch.setattr(tensor_cache, "_maps", type(tensor_cache._maps)())
    for number in range(8):
        cache.put(str(number), VALUES | {"values": torch.full([4], number)})
    views = [cache.get(str(number))["values"][1:] for number in range(8)]
    assert maps() == 3
    assert [view.tolist() for view in views] == [[number] * 3 for number in range(8)]
    del views[:2]
    assert maps() == 1
    views.append(cache.get("7"))
    assert maps() == 2


def test_a_process_holds_more_entries_than_linux_has_maps(cache, monkeypatch):
    cache.put("entry", {"values": torch.ones(1)})
    monkeypatch.setattr(tensor_cache, "is_intact", lambda path: True)
    held = [cache.get("entry")["values"] for _ in range(66_000)]
    assert torch.cat(held).sum() == len(held)


def test_the_command_shows_checks_and_prunes(cache, tmp_path, capsys):
    def run(*words):
        assert main(["cache", *words]) == 0
        return capsys.readouterr().out

    def left():
        return {path.stem for path in tmp_path.rglob("*.safetensors")}

    assert run().endswith("is empty\n")
    for key in ("old", "old-but-used", "damaged"):
        cache.put(key, VALUES)
    TensorCache("models").put("trained", VALUES)
    (cache.folder / ".abandoned.part").touch()
    for path in tmp_path.rglob("*"):
        os.utime(path, (time.time() - 40 * 24 * 3600,) * 2)
    cache.put("new", VALUES)
    assert cache.get("old-but-used")
    flip(cache.folder / "damaged.safetensors", -1)
    size = (cache.folder / "new.safetensors").stat().st_size

    assert f"5  {4 * size} bytes" in run().splitlines()[2]
    assert run("check").endswith(f"4 entries ({4 * size} bytes) whole, 1 damaged\n")
    assert run("prune", "--dry-run").startswith("would remove 2 entries")
    assert left() == {"old", "old-but-used", "new", "trained"}
    (cache.folder / ".being-written.part").touch()
    run("prune")
    assert left() == {"old-but-used", "new", "trained"}
    run("prune", "features", "models", "--days", "0")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == [".being-written.part"]
    assert main(["cache", "prune", "../.."]) == main(["cache", "prune", "--days=-1"]) == 2
