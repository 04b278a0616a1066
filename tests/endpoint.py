"""A mock of a chat endpoint on loopback."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def capitals(text):
    """Marks each capitalised word, and gives equal words one number."""
    numbers = {}
    return re.sub(
        r"(?<!\S)[A-Z][a-z]+(?!\S)",
        lambda word: f"[{word[0]}]{numbers.setdefault(word[0], len(numbers) + 1)}",
        text,
    )


@contextmanager
def endpoint(answer=capitals):
    """Yields its `url` and the `requests` so far, each with its `headers`. One costs 100 tokens.

    `answer` maps the last message to the reply's text, or to (status, headers, body).
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(request | {"headers": self.headers, "path": self.path})
            reply = answer(request["messages"][-1]["content"])
            if isinstance(reply, str):
                choice = {"message": {"role": "assistant", "content": reply}}
                reply = 200, {}, {"choices": [choice], "usage": {"total_tokens": 100}}
            status, headers, body = reply
            self.send_response(status)
            for header in {"Content-Type": "application/json", **headers}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/v1"
            yield SimpleNamespace(url=url, requests=requests)
        finally:
            server.shutdown()
