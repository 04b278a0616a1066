import socket

import pytest

from ray_jobs.cluster import connection
from ray_jobs.errors import ClusterError


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("127.0.0.1:{port}", "refused.*unset RAY_ADDRESS"),
        ("127.0.0.1", "should be HOST:PORT"),
        ("http://127.0.0.1:{port}", "submit it with `ray job submit`"),
    ],
)
def test_an_address_with_no_head_is_an_error_and_not_a_hang(monkeypatch, address, message):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RAY_ADDRESS", address.format(port=deaf.getsockname()[1]))
        with pytest.raises(ClusterError, match=message), connection.connected():
            pass
