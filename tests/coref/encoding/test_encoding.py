import shutil
import subprocess
import sys
from itertools import chain

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from coref.corpora import load_corpus
from coref.devices import check_device
from coref.document import Text
from coref.encoding.cache import FeatureCache
from coref.encoding.encoder import Encoder
from coref.encoding.hub import fetch_encoder, resolve
from coref.encoding.tensor_cache import TensorCache
from coref.encoding.top_layers import TopLayers
from coref.encoding.windows import NO_WORD, Window, plan_windows
from coref.errors import CorefsweepError, ModelError, SettingsError
from coref.settings import EncoderSettings

MINILM = EncoderSettings(name="sentence-transformers/all-MiniLM-L6-v2")
NARROW = MINILM.model_copy(update={"window": 48})
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def text():
    return load_corpus("sample-dialogue").documents[0].text


@given(st.lists(st.integers(0, 40), max_size=12), st.integers(4, 20), st.floats(0, 0.75))
def test_windows_hold_each_subword_once_and_the_future_moves_nothing(lengths, capacity, share):
    ids = iter(range(10_000))
    rows = [[next(ids) for _ in range(length)] for length in lengths]
    sentences = [Window(row, row, [number] * len(row)) for number, row in enumerate(rows)]
    windows = plan_windows(sentences, capacity, int(share * capacity))
    assert [w for window in windows for w in window.words if w != NO_WORD] == [*chain(*rows)]
    for window in windows:
        assert len(window.ids) <= capacity
        assert window.ids == list(range(window.ids[0], window.ids[-1] + 1))
    earlier = plan_windows(sentences[:-1], capacity, int(share * capacity))
    assert all(b.ids[: len(a.ids)] == a.ids for a, b in zip(earlier, windows, strict=False))


@pytest.mark.parametrize("name", [MINILM.name, EncoderSettings().name])
def test_a_word_is_the_mean_of_its_subwords_in_a_plain_run_of_the_encoder(name):
    from transformers import AutoModel, AutoTokenizer

    words = ["Unbelievably", "Zbigniew", "saw", "her"]
    encoder = Encoder(EncoderSettings(name=name, layers=(1, 2)), CPU, dtype=torch.float32)
    folder = fetch_encoder(encoder.settings)
    tokens = AutoTokenizer.from_pretrained(folder)(" " + " ".join(words), return_tensors="pt")
    hidden = AutoModel.from_pretrained(folder)(**tokens, output_hidden_states=True).hidden_states
    states, owners = torch.cat(hidden[1:3], 2)[0].detach(), tokens.word_ids()
    expected = [states[[owner == word for owner in owners]].mean(0) for word in range(4)]
    (features,) = encoder.encode([Text("d", [words])])
    torch.testing.assert_close(features.float(), torch.stack(expected), atol=1e-2, rtol=1e-3)


def test_features_are_computed_once_and_a_damaged_entry_is_rebuilt(text, tmp_path, monkeypatch):
    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path))
    features = FeatureCache(MINILM)(text).clone()
    again = FeatureCache(MINILM)
    assert torch.equal(again(Text("renamed", text.sentences, text.speakers)), features)
    assert "encoder" not in vars(again)
    assert again.missing([text, Text("", text.sentences)]) == [Text("", text.sentences)]
    for change in ({"mask": "masked"}, {"layers": (1,)}, {"window": 64}):
        assert FeatureCache(MINILM.model_copy(update=change)).missing([text]) == [text]

    (entry,) = tmp_path.rglob("*.safetensors")
    entry.write_bytes(entry.read_bytes()[:-100])
    assert again.missing([text]) == [text]
    assert torch.equal(again(text), features)


def test_a_cache_that_cannot_be_written_says_so(text, tmp_path, monkeypatch):
    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path))
    cache = FeatureCache(MINILM)

    def full(path, content):
        path.touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", full)
    with pytest.raises(CorefsweepError, match="No space left"):
        cache.fill([text])
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize(("count", "trained"), [(1, {"4"}), (3, {"2", "3", "4"}), ("all", None)])
def test_top_layers_start_from_the_frozen_features_and_only_they_learn(text, count, trained):
    frozen = FeatureCache(NARROW)
    top = TopLayers(frozen, count)
    start = top.activations(text)
    moved, size = top(start), start.features.shape[1]
    assert moved.shape == frozen(text).shape and moved.abs().max() < 0.02
    own = frozen(text)[:, -size:].float()
    assert torch.cosine_similarity(start.features.float(), own).min() > 0.995
    if trained:  # The layers below do not run: spoiling one changes nothing.
        next(top.encoder.layers()[0].parameters()).data.fill_(9)
        assert torch.equal(top(start), moved)
    (moved + frozen(text)).square().sum().backward()
    names = [name for name, p in top.encoder.network.named_parameters() if p.grad is not None]
    if trained:
        assert {name.split(".")[2] for name in names} == trained
    else:
        assert "embeddings.word_embeddings.weight" in names


def test_an_encoder_in_a_folder_shares_nothing_once_it_changes(tmp_path):
    folder = shutil.copytree(fetch_encoder(MINILM), tmp_path / "my encoder")
    settings = resolve(EncoderSettings(name=str(folder)))
    assert settings.layers == (3, 5)
    assert FeatureCache(settings)(Text("d", [["Hello"]])).shape == (1, 768)
    with (folder / "config.json").open("a") as file:
        file.write("\n")
    with pytest.raises(ModelError, match="has changed"):
        fetch_encoder(settings)


def test_bad_encoders_and_devices_are_named(tmp_path):
    with pytest.raises(ModelError, match="lacks config"):
        resolve(EncoderSettings(name=str(tmp_path)))
    with pytest.raises(ModelError, match="cannot get the encoder '/no/such/folder'"):
        resolve(EncoderSettings(name="/no/such/folder"))
    with pytest.raises(ModelError, match="no layer 7"):
        resolve(MINILM.model_copy(update={"layers": (7,)}))
    with pytest.raises(SettingsError, match="top 6 layers"):
        TopLayers(FeatureCache(MINILM), 6)
    with pytest.raises(SettingsError, match="device 'gpu'"):
        check_device("gpu")


FILLING = """
import resource, signal, torch
from coref.encoding.tensor_cache import TensorCache
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
cache = TensorCache("full")
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
cache.put("entry", {"values": torch.ones(100_000)})
"""


def test_a_write_that_runs_out_of_room_leaves_the_old_entry_and_nothing_else():
    cache = TensorCache("full")
    cache.put("entry", {"values": torch.zeros(3)})
    failed = subprocess.run([sys.executable, "-c", FILLING], capture_output=True, text=True)
    assert "CorefsweepError: cannot write to the cache" in failed.stderr
    assert {path.name.partition(".")[0] for path in cache.folder.iterdir()} == {"entry"}
    assert cache.get("entry")["values"].tolist() == [0, 0, 0]
