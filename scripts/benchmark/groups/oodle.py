"""Work on Oodle's Kraken. No free encoder exists, so the data is real blocks from PAKFS_CORPUS, over and over."""

import itertools
import os
import resource
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import ooz  # type: ignore[import-not-found, import-untyped, unused-ignore]

from ..contenders import EARLIER, Contender
from ..data import MIB
from ..run import READ_ALL, Run, require, shell
from ..writers.content import BLOCK_SIZE, Content
from ..writers.iostore import write_container

REAL_CONTAINER = "iostore/ue58-game/CUE4ParseFixtures/Content/Paks/CUE4ParseFixtures-Windows.utoc"
PAGE_CACHE = 1200 * MIB

# What a block decodes to, and its stored bytes.
Block = tuple[bytes, bytes]


def real_blocks() -> list[Block]:
    """The compressed blocks of a container, in their order."""
    path = Path(os.environ["PAKFS_CORPUS"]) / REAL_CONTAINER
    table, data = path.read_bytes(), path.with_suffix(".ucas").read_bytes()
    header_size, chunks, count = struct.unpack_from("<3I", table, 20)
    seeds, overflows = struct.unpack_from("<I8xI", table, 84)
    start = header_size + 22 * chunks + 4 * (seeds + overflows)
    blocks = []
    for place, decoded in struct.iter_unpack("<QI", table[start : start + 12 * count]):
        stored_size, offset = divmod(place, 1 << 40)
        method, size = divmod(decoded, 1 << 24)
        if method:
            stored = data[offset : offset + stored_size]
            blocks.append((ooz.decompress(stored, size), stored))
    return blocks


def as_member(blocks: list[Block]) -> Content:
    plain, stored = map(list, zip(*blocks, strict=True))
    return Content(sum(map(len, plain)), stored, is_compressed=True, plain_blocks=plain)


def real_members() -> Iterator[Content]:
    """A block that is not full ends its member."""
    blocks = []
    for block in real_blocks():
        blocks.append(block)
        if len(block[0]) < BLOCK_SIZE:
            yield as_member(blocks)
            blocks = []


def processor_seconds() -> float:
    usages = map(resource.getrusage, [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN])
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


@contextmanager
def processor_time(run: Run, work: str, contender: Contender) -> Iterator[None]:
    start = processor_seconds()
    yield
    run.results.add(work, contender.name, 1000 * (processor_seconds() - start))


def decode_with_ooz(members: dict[str, Content]) -> None:
    for member in members.values():
        for plain, stored in zip(member.plain_blocks, member.blocks, strict=True):
            ooz.decompress(stored, len(plain))


def contenders_for(run: Run, name: str, members: dict[str, Content]) -> list[Contender]:
    game = run.data.made(name, lambda path: write_container(path, members.items(), codec="Oodle"))
    pakfs = Contender("pakfs", game)
    with pakfs.mounted() as mount:
        for path, member in members.items():
            with (mount.point / path).open("rb") as file:
                require(all(file.read(len(plain)) == plain for plain in member.plain_blocks), f"{path} is right")
    return [pakfs, Contender(EARLIER, game), Contender("ooz", game)]


def has_corpus() -> bool:
    if "PAKFS_CORPUS" not in os.environ:
        print("SKIPPED: the rows for Oodle need PAKFS_CORPUS", file=sys.stderr)
    return "PAKFS_CORPUS" in os.environ


def oodle_member(run: Run) -> None:
    if not has_corpus():
        return
    full = itertools.cycle(block for block in real_blocks() if len(block[0]) == BLOCK_SIZE)
    members = {"d/member": as_member(list(itertools.islice(full, run.data.scaled(1024 * MIB // BLOCK_SIZE))))}
    for contender in run.each(contenders_for(run, "oodle-member", members), memory=PAGE_CACHE):
        with processor_time(run, "oodle processor", contender), run.timing("oodle cat", contender):
            if contender.name == "ooz":
                decode_with_ooz(members)
            else:
                shell(f"'{contender.pakfs}' cat '{contender.source}' d/member", run.data.folder)
        if contender.name != "ooz":
            run.time_on_a_fresh_mount("oodle read", contender, "cat d/member")


def oodle_files(run: Run) -> None:
    if not has_corpus():
        return
    paths = (f"d{number // 1000:02}/s{number // 100 % 10}/f{number:06}" for number in range(run.data.scaled(20_000)))
    members = dict(zip(paths, itertools.cycle(real_members())))
    plain = {path: Content(each.size, each.plain_blocks, is_compressed=False) for path, each in members.items()}
    stored = run.data.made("oodle-files-stored", lambda path: write_container(path, plain.items()))
    contenders = [*contenders_for(run, "oodle-files", members), Contender("pakfs on stored files", stored)]
    for contender in run.each(contenders, memory=PAGE_CACHE):
        if contender.name == "ooz":
            with run.timing("oodle files", contender):
                decode_with_ooz(members)
        else:
            run.time_on_a_fresh_mount("oodle files", contender, READ_ALL)
