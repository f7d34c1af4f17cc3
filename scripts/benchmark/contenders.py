"""The programs that are compared, and how each is mounted afresh."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .data import Data

PEERS = ["squashfuse_ll", "fuse-zip", "ratarmount"]
COMMANDS = {
    "pakfs": ["pakfs", "mount"],
    "squashfuse_ll": ["squashfuse_ll"],
    "fuse-zip": ["fuse-zip", "-r"],
    # It refuses to go to the background for a URL.
    "ratarmount": ["ratarmount", "--foreground"],
}


@dataclass
class Contender:
    """The name's first word is the program. A `folder` is used as it is."""

    name: str
    source: Path | str
    switched_off: str = ""

    @property
    def program(self) -> str:
        return self.name.split()[0]

    @contextmanager
    def mounted(self, data: Data) -> Iterator[Path]:
        if self.program == "folder":
            yield Path(self.source)
            return
        point, cache = data.folder / "mounted", data.folder / "cache"
        point.mkdir(exist_ok=True)
        environment = os.environ | {"XDG_CACHE_HOME": str(cache), "PAKFS_BENCH_OFF": self.switched_off}
        command = [*COMMANDS[self.program], str(self.source), str(point)]
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        if "--foreground" not in command:
            process.wait()
        while not os.path.ismount(point):
            if process.poll():
                raise subprocess.CalledProcessError(process.returncode, command)
            time.sleep(0.001)
        try:
            yield point
        finally:
            subprocess.run(["fusermount3", "-uz", point], check=True)
            process.wait()
            # A daemon that is still freeing its memory would slow the next contender.
            while subprocess.run(["pgrep", "-f", str(point)], stdout=subprocess.DEVNULL, check=False).returncode == 0:
                time.sleep(0.02)
            shutil.rmtree(cache, ignore_errors=True)

    def set_cached(self, cached: bool) -> None:
        """Brings the archive or the folder into the page cache, or takes it out."""
        source = Path(self.source)
        for path in [source] if source.is_file() else (path for path in source.rglob("*") if path.is_file()):
            with path.open("rb", buffering=0) as file:
                if not cached:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                while cached and file.read(1 << 20):
                    pass


def all_of(data: Data, tree: Path, deflated: bool = False) -> list[Contender]:
    """The same files for everyone. ratarmount keeps its index from one mount to the next."""
    extensions = {
        "pakfs": "pak",
        "squashfuse_ll": "squashfs",
        "fuse-zip": "zip",
        "ratarmount": "zip" if deflated else "tar",
    }
    mounters = [Contender(name, data.packed(tree, extension, deflated)) for name, extension in extensions.items()]
    return mounters if deflated else [*mounters, Contender("folder", tree)]


def daemon_of(point: Path) -> Path:
    """The /proc folder of the pakfs daemon that serves `point`."""
    mounts = map(json.loads, subprocess.check_output(["pakfs", "status", "--json"]).splitlines())
    return next(Path(f"/proc/{mount['pid']}") for mount in mounts if mount["mountpoint"] == str(point))
