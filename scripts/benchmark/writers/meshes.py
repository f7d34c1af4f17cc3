"""Cooked static meshes and materials, as engine 4.27 writes them into paks."""

import struct
from functools import cache

import numpy

from .packages import MAGIC, fname, header

# The packages that a header depends on follow its first two imports, and then come their objects.
ONLY_OBJECT = -4


def files(class_name: str, export: bytes, imported_class: str, imports: list[str]) -> dict[str, bytes]:
    """By extension."""
    return {"uasset": header(class_name, len(export), imports, imported_class), "uexp": export + MAGIC}


def material(textures: list[str]) -> dict[str, bytes]:
    return files("Material", fname("None") + bytes(4), "Texture2D", textures)


def static_mesh(squares: int, material_name: str) -> dict[str, bytes]:
    """Rough ground with this many squares each way, of two triangles each."""
    slots = struct.pack("<2Ii8s2I4f", 0, 1, ONLY_OBJECT, fname("Asset"), 1, 0, 1, 1, 1, 1)
    start = fname("None") + struct.pack("<IHII", 0, 1, 1, 1)
    return files("StaticMesh", start + level(squares) + slots, "Material", [material_name])


def block(item_size: int, data: bytes) -> bytes:
    return struct.pack("<2I", item_size, len(data) // item_size) + data


@cache
def level(squares: int) -> bytes:
    side = squares + 1
    count = side * side
    y, x = numpy.divmod(numpy.arange(count), side)
    heights = numpy.random.default_rng(1).random(count)
    positions = numpy.stack([x, y, heights], axis=1).astype("<f4")
    uvs = (numpy.stack([x, y, y, x], axis=1) / squares).astype("<f2")
    corners = numpy.flatnonzero((x < squares) & (y < squares))
    is_wide = count > 1 << 16
    indices = numpy.add.outer(corners, [0, side, 1, 1, side, side + 1]).astype("<u4" if is_wide else "<u2")
    parts = [
        struct.pack("<HI9I", 1, 1, 0, 0, 2 * squares**2, 0, count - 1, 1, 1, 0, 1),
        struct.pack("<f2IH2I", 0, 0, 1, 1, 12, count) + block(12, positions.tobytes()),
        struct.pack("<H4I", 1, 2, count, 0, 0) + block(8, bytes([127, 0, 0, 0, 0, 0, 127, 127]) * count),
        block(4, uvs.tobytes()),
        struct.pack("<H3I", 1, 0, 0, is_wide) + block(1, indices.tobytes()),
    ]
    return b"".join(parts)
