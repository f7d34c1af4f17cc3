"""What checking hashes costs, and reading one long stream in either direction."""

import os
from pathlib import Path

from ..contenders import EARLIER, Contender
from ..data import MIB, noise
from ..run import READ_ALL, Run
from ..writers import zips

PAGE_CACHE = 700 * MIB
STREAM_MEBIBYTES = 256
BACKWARD_STEP = 64 << 10


def checked(run: Run, ending: str, archives: dict[str, Path]) -> None:
    for name, archive in archives.items():
        for contender in run.each([Contender("pakfs", archive), Contender(EARLIER, archive)], memory=PAGE_CACHE):
            run.time_on_a_fresh_mount(f"checked {name} {ending}", contender, READ_ALL)


def checked_stored(run: Run) -> None:
    tree = run.data.mixed_tree()
    pak, container = run.data.unreal_pak(tree, compress=False), run.data.container(tree, compress=False)
    checked(run, "stored", {"pak": pak, "container": container, "zip": run.data.packed(tree, ".zip")})


def checked_deflated(run: Run) -> None:
    tree = run.data.mixed_tree()
    pak, container = run.data.unreal_pak(tree, compress=True), run.data.container(tree, compress=True)
    checked(run, "deflated", {"pak": pak, "container": container, "zip": run.data.packed(tree, "-deflated.zip")})


def read_backwards(path: Path) -> None:
    with path.open("rb", buffering=0) as file:
        for offset in reversed(range(0, path.stat().st_size, BACKWARD_STEP)):
            os.pread(file.fileno(), BACKWARD_STEP, offset)


def stream(run: Run) -> None:
    times = run.data.scaled(STREAM_MEBIBYTES)
    archive = run.data.made("stream.zip", lambda path: zips.write_repeated(path, "member", noise(0, MIB), times))
    for contender in run.each([Contender("pakfs", archive), Contender(EARLIER, archive)], memory=PAGE_CACHE):
        run.time_on_a_fresh_mount("stream forwards", contender, "cat member")
        with contender.mounted() as mount, run.timing("stream backwards", contender):
            read_backwards(mount.point / "member")
