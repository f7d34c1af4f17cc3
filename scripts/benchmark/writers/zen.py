"""Packages as engine 5.3 puts them into containers, and the compiled classes that they use."""

import struct
from collections.abc import Sequence
from itertools import accumulate

from cityhash import CityHash64  # type: ignore[import-not-found, import-untyped, unused-ignore]

from .content import array, fstring
from .packages import COOKED, IN_EXPORT, MAGIC, mip_size

HASH_VERSION = struct.pack("<Q", 0xC1640000)
NONE = (1 << 64) - 1
PUBLIC_AND_STANDALONE = 3
ENGINE, TEXTURE = "/Script/Engine", "/Script/Engine/Texture2D"
PIXEL_FORMAT = 3


def name_hash(name: str) -> int:
    return int(CityHash64(name.lower().encode("utf-16-le")))


def script_reference(path: str) -> int:
    return name_hash(path) & NONE >> 2 | 1 << 62


def name_batch(names: Sequence[str]) -> bytes:
    if not names:
        return bytes(4)
    text = "".join(names).encode()
    hashes = b"".join(struct.pack("<Q", CityHash64(name.lower().encode())) for name in names)
    lengths = b"".join(struct.pack(">H", len(name)) for name in names)
    return struct.pack("<II", len(names), len(text)) + HASH_VERSION + hashes + lengths + text


def script_objects() -> bytes:
    """The chunk of global.utoc, with as many other classes as a game has."""
    paths = [ENGINE, TEXTURE, *(f"{ENGINE}/Class{number}" for number in range(30_000))]
    names = [ENGINE, *(path.rsplit("/", 1)[1] for path in paths[1:])]
    records = [
        struct.pack("<2I3Q", index, 0, script_reference(path), script_reference(ENGINE) if index else NONE, NONE)
        for index, path in enumerate(paths)
    ]
    return name_batch(names) + array(records)


def texture_export(side: int, blocks: bytes) -> bytes:
    """A square DXT1 with all its mips inline. Each smaller one is the beginning of `blocks`."""
    data = bytes(16) + struct.pack("<3i", side, side, 1) + fstring("PF_DXT1") + struct.pack("<ii", 0, side.bit_length())
    for level in range(side.bit_length()):
        mip = blocks[: mip_size("DXT1", side >> level)]
        data += struct.pack("<3Iq", IN_EXPORT, len(mip), len(mip), 0) + mip
        data += struct.pack("<3i", side >> level, side >> level, 1)
    is_virtual = bytes(4)
    no_properties = bytes(8) + struct.pack("<IHHI", 0, 1, 1, 1)
    skip = struct.pack("<q", 8 + len(data) + len(is_virtual))
    return no_properties + struct.pack("<II", PIXEL_FORMAT, 0) + skip + data + is_virtual + bytes(8)


def package(name: str, export: bytes, imported: Sequence[str]) -> bytes:
    """One Texture2D, which imports the main object of each package in `imported`."""
    own_name = name.rsplit("/", 1)[1]
    names = ["None", name, own_name, "PF_DXT1", *(f"Property{letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ")]
    imported = sorted(imported, key=name_hash)
    count = len(imported)
    imports = [2 << 62 | number << 32 | number for number in range(count)] + [NONE] * count
    imports += [script_reference(ENGINE), script_reference(TEXTURE)]
    references = [NONE, script_reference(TEXTURE), NONE, NONE, name_hash(own_name)]
    empty_bulk_map = bytes(8)
    tables = [
        name_batch(names) + empty_bulk_map,
        b"".join(struct.pack("<Q", name_hash(other.rsplit("/", 1)[1])) for other in imported),
        struct.pack(f"<{len(imports)}Q", *imports),
        struct.pack("<2Q2I5Q2I", 0, len(export), 2, 0, *references, PUBLIC_AND_STANDALONE, 0),
        struct.pack("<4I", 0, 0, 0, 1),
        struct.pack("<5i", 0 if count else -1, 0, 0, count, 0),
        struct.pack(f"<{count}i", *range(-1, -count - 1, -1)),
        name_batch(imported) + bytes(4 * count),
    ]
    _, *offsets, size = accumulate(map(len, tables), initial=52)
    return struct.pack("<13I", 0, size, 1, 0, COOKED, 0, *offsets) + b"".join(tables) + export + MAGIC
