from types import SimpleNamespace

from sweeps.summary import repeating


def test_a_build_that_pypi_lacks_is_not_pinned(monkeypatch):
    installed = [{"Name": "torch", "Version": "2.1.0+cu121"}, {"Name": "Ray", "Version": "2.9"}]
    found = [SimpleNamespace(metadata=metadata) for metadata in installed]
    monkeypatch.setattr(repeating, "distributions", lambda: found)
    assert repeating._versions().splitlines()[1:] == ["ray==2.9", "torch==2.1.0  # +cu121"]
