import json

import pytest

from coref.formats import read_documents


@pytest.fixture
def read(tmp_path):
    """Reads text, bytes or a JSON value from a file whose name gives no hint."""

    def read(content, **options):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / "input"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_documents(path, **options)

    return read


@pytest.fixture
def folder(tmp_path):
    """Writes files by name, and gives their folder."""

    def folder(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path)

    return folder


@pytest.fixture
def mentions():
    """A document's clusters in words."""
    return lambda document: [
        [" ".join(document.words[start : end + 1]) for start, end in cluster]
        for cluster in document.clusters
    ]
