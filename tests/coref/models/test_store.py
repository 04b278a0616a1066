import json
import pickle
from functools import partial

import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from coref.errors import ModelError
from coref.models.store import read_model, save_model


def rewrite(source, target, change):
    with safe_open(source, "pt") as file:
        card = json.loads(file.metadata()["corefsweep"])
    change(card)
    save_file(load_file(source), target, {"corefsweep": json.dumps(card)})
    return target


def test_saving_what_was_loaded_gives_the_same_bytes(small_model, tmp_path):
    saved = pickle.loads(pickle.dumps(read_model(small_model)))
    save_model(saved.load(), tmp_path / "again", saved.origin)
    assert (tmp_path / "again").read_bytes() == small_model.read_bytes()
    assert not saved.shipped
    assert len(saved.settings.encoder.revision) == 40


def test_a_bad_file_is_refused_with_its_cause(small_model, tmp_path):
    with pytest.raises(ModelError, match="No such file"):
        read_model(tmp_path / "absent")
    for content in (b"", pickle.dumps({}), small_model.read_bytes()[:-10]):
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(ModelError, match="damaged, or is not a model"):
            read_model(tmp_path / "bad")
    newer = rewrite(small_model, tmp_path / "newer", lambda card: card.update(format_version=99))
    with pytest.raises(ModelError, match="newer corefsweep"):
        read_model(newer)
    other = rewrite(small_model, tmp_path / "other", lambda c: c["settings"].update(word_size=8))
    with pytest.raises(ModelError, match="do not fit"):
        read_model(other).load()


@pytest.mark.parametrize("size", [8000, 10**9, 10**400])
def test_absurd_sizes_are_refused_before_anything_is_allocated(small_model, tmp_path, size):
    numbers = [key for key, value in read_model(small_model).settings if type(value) is int]
    assert len(numbers) >= 8
    for key in numbers:
        if size > 8000 or key.endswith("_size"):
            bad = rewrite(small_model, tmp_path / key, partial(set_size, key, size))
            if (key, size) != ("pair_size", 8000):  # That takes 12 MB, and fails as it loads.
                with pytest.raises(ModelError, match=r"over the limit|more weights than it has"):
                    read_model(bad)
            with pytest.raises(ModelError):
                read_model(bad).load()


def set_size(key, size, card):
    card["settings"][key] = size


def test_a_huge_file_and_a_header_without_end_are_refused(small_model, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.write((2**39).to_bytes(8, "little"))
        file.truncate(2**40)
    save_file(load_file(small_model), tmp_path / "deep", {"corefsweep": "[" * 10**6})
    for name in ("huge", "deep"):
        with pytest.raises(ModelError, match="damaged, or is not a model"):
            read_model(tmp_path / name)
    (tmp_path / "huge").unlink()
