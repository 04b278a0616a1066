import threading
from contextlib import contextmanager

import httpx2

from analysis.api.serving import address, listen, server


@contextmanager
def serving(app):
    """A client of the application, on a real server on loopback."""
    listener, running = listen("127.0.0.1", 0), server(app)
    thread = threading.Thread(target=running.run, args=([listener],))
    with httpx2.Client(base_url=address(listener), trust_env=False, timeout=120) as client:
        thread.start()
        try:
            yield client
        finally:
            running.should_exit = True
            thread.join()
