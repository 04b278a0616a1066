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
