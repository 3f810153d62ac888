"""A loopback web server whose replies a test can script."""

import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()
CUT_SHORT = object()


@dataclass
class Site:
    """``script`` maps a path to replies, used in turn before the usual one.

    A reply is bytes, a status with bytes and perhaps headers, HANG or CUT_SHORT. ``delay`` is
    the seconds before any reply.
    """

    url: str = ""
    script: dict = field(default_factory=dict)
    delay: float = 0
    requests: list = field(default_factory=list)

    @property
    def api(self):
        return f"{self.url}/api/v1/xml"


@contextmanager
def serve(usual_reply):
    """``usual_reply(site, path)`` returns a status and a body."""
    site, closing = Site(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            time.sleep(site.delay)
            reply = site.script[self.path].pop(0) if site.script.get(self.path) else None
            if reply is HANG:
                closing.wait()
                return
            if reply is None or reply is CUT_SHORT:
                status, body, *headers = usual_reply(site, self.path)
            else:
                status, body, *headers = (200, reply) if isinstance(reply, bytes) else reply
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.send_header("Content-Type", "text/plain")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if reply is CUT_SHORT else body)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a client may hang up first
        site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            closing.set()
            server.shutdown()


def serve_files(files):
    return serve(lambda _, path: (200, files[path]) if path in files else (404, b"<html/>"))


@contextmanager
def dead_host(*, silent):
    """A port that refuses connections, or accepts them and never answers."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if silent:
            port.listen()
        yield f"http://127.0.0.1:{port.getsockname()[1]}"
