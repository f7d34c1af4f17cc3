"""Larian's LSF, shaped like the templates of Baldur's Gate 3, in an LSPK of version 18."""

import random
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path

BUCKETS = 512
ZLIB = 0x21
INT32, FLOAT, FVEC3, BOOL, FIXED_STRING, LS_STRING, GUID = 4, 6, 12, 19, 22, 23, 31
# These are the types of each node's attributes.
TYPES = [FIXED_STRING, FIXED_STRING, LS_STRING, BOOL, BOOL, INT32, FLOAT, FVEC3, GUID, FIXED_STRING]


def value(kind: int, chance: random.Random) -> bytes:
    if kind in (FIXED_STRING, LS_STRING):
        return chance.randbytes(16).hex().encode() + b"\0"
    if kind in (FLOAT, FVEC3):
        return b"".join(struct.pack("<f", chance.uniform(-500, 500)) for _ in range(3 if kind == FVEC3 else 1))
    if kind == INT32:
        return struct.pack("<i", chance.randrange(1000))
    return chance.randbytes(16) if kind == GUID else bytes([chance.randrange(2)])


def lsf(seed: int, children: int) -> bytes:
    """One region with so many children. It is of version 7, and not compressed."""
    chance = random.Random(seed)
    words = [b"Templates", b"GameObjects", *(b"Attribute%d" % number for number in range(len(TYPES)))]
    buckets = b"".join(struct.pack("<HH", 1, len(word)) + word for word in words)
    names = struct.pack("<I", BUCKETS) + buckets + bytes(2 * (BUCKETS - len(words)))
    nodes = struct.pack("<Iii", 0, -1, -1)
    attributes, values = b"", b""
    for child in range(children):
        nodes += struct.pack("<Iii", 1 << 16, child * len(TYPES), 0)
        for bucket, kind in enumerate(TYPES, start=2):
            stored = value(kind, chance)
            attributes += struct.pack("<3I", bucket << 16, len(stored) * 64 + kind, child + 1)
            values += stored
    sections = [names, b"", nodes, attributes, values]
    sizes = b"".join(struct.pack("<II", len(section), 0) for section in sections)
    return b"LSOF" + struct.pack("<IQ", 7, 4 << 55) + sizes + bytes(8) + b"".join(sections)


def write_lspk(path: Path, members: Iterable[tuple[str, bytes]]) -> None:
    """The members are compressed with zlib."""
    data, entries = bytearray(), bytearray()
    for name, content in members:
        stored = zlib.compress(content)
        entries += struct.pack("<256sIHBBII", name.encode(), 40 + len(data), 0, 0, ZLIB, len(stored), len(content))
        data += stored
    # An LZ4 block may be one run of literals, whose length past 15 is spelled out in bytes of 255.
    whole, rest = divmod(len(entries) - 15, 255)
    block = b"\xf0" + b"\xff" * whole + bytes([rest]) + entries
    table = struct.pack("<II", len(entries) // 272, len(block)) + block
    header = b"LSPK" + struct.pack("<IQI18xH", 18, 40 + len(data), len(table), 1)
    path.write_bytes(header + data + table)
