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


@pytest.mark.slow
def test_a_local_ray_starts_even_if_its_agents_are_very_slow_to(tmp_path, monkeypatch):
    """As on a busy machine. They are held up until Ray has run a task."""
    hold = tmp_path / "hold"
    hold.touch()
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        f"while '/agent' in ' '.join(sys.orig_argv[:3]) and os.path.exists({str(hold)!r}):\n"
        f"    open({str(tmp_path / 'held')!r}, 'w').close(), time.sleep(0.2)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    try:
        with connection.connected():
            import ray

            assert ray.get(ray.remote(lambda: 7).remote()) == 7
            assert (tmp_path / "held").exists()
    finally:
        hold.unlink()
