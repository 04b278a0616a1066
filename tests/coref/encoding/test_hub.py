import pytest

from coref.encoding import hub
from coref.errors import ModelError
from coref.settings import EncoderSettings


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Puts a commit of `team/encoder` in an empty cache, with the hub out of reach."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(hub, "_download", hub._download.__wrapped__)

    def cached(commit, files=("config.json", "model.safetensors", "vocab.txt")):
        folder = tmp_path / "models--team--encoder" / "snapshots" / commit
        folder.mkdir(parents=True)
        for name in files:
            (folder / name).touch()
        return folder

    return cached


def fetch(revision=None):
    return hub.fetch_encoder(EncoderSettings(name="team/encoder", revision=revision))


def test_an_encoder_that_came_by_commit_is_found_offline_by_name(cached):
    whole = cached("a" * 40)
    cached("b" * 40, ["config.json"])
    assert fetch() == fetch("a" * 40) == whole
    with pytest.raises(ModelError, match="cannot get the encoder"):
        fetch("c" * 40)


def test_main_comes_before_any_other_commit(cached):
    main, _ = cached("a" * 40), cached("b" * 40)
    (main.parents[1] / "refs").mkdir()
    (main.parents[1] / "refs" / "main").write_text(main.name)
    assert fetch() == main


def test_a_gated_encoder_s_error_says_to_log_in(cached, monkeypatch):
    def refuse(*_, **__):
        raise OSError("401 Client Error.\n\nCannot access gated repo.\nPlease log in.")

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    with pytest.raises(ModelError, match=r"gated repo\. Please log in"):
        fetch()
