"""A member's bytes, in the blocks in which Unreal's paks and containers store them."""

import functools
import hashlib
import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

BLOCK_SIZE = 64 << 10


@dataclass(eq=False)
class Content:
    size: int
    blocks: list[bytes]
    is_compressed: bool
    is_encrypted: bool = False
    # Only its place is kept in the archive, as a hole, so that a table can describe more than the disk holds.
    is_hollow: bool = False
    # What the blocks decode to, where they are not zlib's.
    plain_blocks: list[bytes] = field(default_factory=list)

    @property
    def stored_size(self) -> int:
        return sum(map(len, self.blocks))

    @functools.cached_property
    def stored_sha1(self) -> bytes:
        digest = hashlib.sha1()
        for block in self.blocks:
            digest.update(block)
        return digest.digest()

    def write(self, file: BinaryIO) -> None:
        if self.is_hollow:
            file.seek(self.stored_size, 1)
        else:
            file.writelines(self.blocks)


Members = Iterable[tuple[str, Content]]


@functools.cache
def deflate(block: bytes) -> bytes:
    """Cached, since large members repeat their blocks and several archives hold the same files."""
    return zlib.compress(block, 6)


def content(data: bytes, compress: bool) -> Content:
    blocks = [data[start : start + BLOCK_SIZE] for start in range(0, len(data), BLOCK_SIZE)]
    if compress:
        blocks = [deflate(block) for block in blocks]
    return Content(len(data), blocks, compress)


def members_of(tree: Path, compress: bool) -> Iterator[tuple[str, Content]]:
    for path in sorted(tree.rglob("*")):
        if path.is_file():
            yield str(path.relative_to(tree)), content(path.read_bytes(), compress)


def fstring(text: str) -> bytes:
    return struct.pack("<i", len(text) + 1) + text.encode() + b"\0"


def array(items: list[bytes]) -> bytes:
    return struct.pack("<I", len(items)) + b"".join(items)
