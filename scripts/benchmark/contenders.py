"""The programs that are compared, and how each is mounted afresh."""

import errno
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

# Each stays in the foreground, so that it can be measured and ended.
PEER_MOUNTERS = {
    "squashfuse_ll": ["squashfuse_ll", "-f"],
    "fuse-zip": ["fuse-zip", "-r", "-f"],
    "ratarmount": ["ratarmount", "--foreground"],
}
PEERS = [*PEER_MOUNTERS, "zip", "unzip", "curl", "texture2ddecoder", "ImageMagick", "ooz"]
EARLIER = "earlier pakfs"
SECONDS_TO_MOUNT = 120


@dataclass
class Mount:
    point: Path
    daemon: int
    started: float

    def private_memory(self) -> int:
        """In bytes. It leaves out the mapped archive, which the kernel can drop."""
        status = Path(f"/proc/{self.daemon}/status").read_text()
        return 1024 * int(re.findall(r"RssAnon:\s*(\d+)", status)[0])

    @contextmanager
    def watching_memory(self) -> Iterator[list[int]]:
        """Fills the list with readings of `private_memory`."""
        readings = [self.private_memory()]
        done = threading.Event()

        def watch() -> None:
            while not done.wait(0.02):
                readings.append(self.private_memory())

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield readings
        finally:
            done.set()
            watcher.join()


@dataclass
class Contender:
    """Its name is a peer's, `folder`, EARLIER, or begins with `pakfs`."""

    name: str
    source: Path | str
    options: tuple[str, ...] = ()
    switched_off: str = ""

    @property
    def pakfs(self) -> str:
        return os.environ["PAKFS_EARLIER" if self.name == EARLIER else "PAKFS_PROGRAM"]

    @contextmanager
    def mounted(self) -> Iterator[Mount]:
        if self.name == "folder":
            yield Mount(Path(self.source), 0, time.perf_counter())
            return
        with tempfile.TemporaryDirectory() as scratch:
            point = Path(scratch) / "mounted"
            point.mkdir()
            environment = os.environ | {"XDG_CACHE_HOME": scratch, "PAKFS_BENCH_OFF": self.switched_off}
            program = PEER_MOUNTERS.get(self.name) or [self.pakfs, "mount", "--foreground", "--quiet"]
            command = [*program, *self.options, str(self.source), str(point)]
            started = time.perf_counter()
            daemon = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
            try:
                while not os.path.ismount(point):
                    if daemon.poll() is not None or time.perf_counter() > started + SECONDS_TO_MOUNT:
                        raise RuntimeError(f"{self.name} did not mount {self.source}")
                    time.sleep(0.0005)
                yield Mount(point, daemon.pid, started)
            finally:
                unmount(point, daemon)

    def set_cached(self, cached: bool) -> None:
        """Brings the archive or the folder into the page cache, or takes it out."""
        if isinstance(self.source, str):
            return
        files = [self.source] if self.source.is_file() else filter(Path.is_file, self.source.rglob("*"))
        for path in files:
            with path.open("rb", buffering=0) as file:
                if cached:
                    read_all_but_holes(file.fileno())
                else:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def unmount(point: Path, daemon: "subprocess.Popen[bytes]") -> None:
    """Waits for the daemon too, since one that is still freeing its memory would slow the next contender."""
    subprocess.run(["fusermount3", "-uzq", point], check=False)
    try:
        daemon.wait(5)
    except subprocess.TimeoutExpired:
        daemon.kill()
        daemon.wait()


def read_all_but_holes(descriptor: int) -> None:
    offset = 0
    try:
        while True:
            offset = os.lseek(descriptor, offset, os.SEEK_DATA)
            offset += len(os.pread(descriptor, 1 << 20, offset))
    except OSError as error:
        if error.errno != errno.ENXIO:
            raise
