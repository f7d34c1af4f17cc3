"""A web server on loopback that adds 30 ms to each request, behind one link of 50 MiB/s."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

LATENCY = 0.030
BYTES_A_SECOND = 50 << 20
PIECE = 128 << 10


class Link:
    """Shared by all connections, so that opening more of them gains no bandwidth."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.free_at = 0.0

    def carry(self, size: int) -> None:
        with self.lock:
            # A sleep overshoots, and the link must not stand idle for that.
            self.free_at = max(self.free_at, time.monotonic() - 0.002) + size / BYTES_A_SECOND
            done_at = self.free_at
        time.sleep(max(0.0, done_at - time.monotonic()))


class Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    link = Link()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_HEAD(self) -> None:
            self.send_head()

        def do_GET(self) -> None:
            if wanted := self.send_head():
                with suppress(ConnectionError), self.file().open("rb") as file:
                    for offset in wanted[::PIECE]:
                        size = min(PIECE, wanted.stop - offset)
                        link.carry(size)
                        self.connection.sendfile(file, offset, size)

        def file(self) -> Path:
            return folder / Path(self.path).name

        def send_head(self) -> range:
            time.sleep(LATENCY)
            if not self.file().is_file():
                self.send_error(404)
                return range(0)
            size = self.file().stat().st_size
            asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
            wanted = range(int(asked[1]), min(int(asked[2] or size) + 1, size)) if asked else range(size)
            self.send_response_only(206 if asked else 200)
            if asked:
                self.send_header("Content-Range", f"bytes {wanted.start}-{wanted.stop - 1}/{size}")
            for name, value in [("Content-Length", str(len(wanted))), ("Accept-Ranges", "bytes"), ("ETag", '"1"')]:
                self.send_header(name, value)
            self.end_headers()
            return wanted

        def log_message(self, format: str, *args: object) -> None:
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
