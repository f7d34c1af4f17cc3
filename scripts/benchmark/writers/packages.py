"""Cooked Unreal packages without versions, as engine 4.27 writes them into paks."""

import struct
from posixpath import basename
from typing import NamedTuple

from .content import fstring

MAGIC = struct.pack("<I", 0x9E2A83C1)
COOKED = 1 << 31
SUMMARY_SIZE, IMPORT_SIZE, EXPORT_SIZE = 97, 28, 104
IN_EXPORT, IN_BULK_FILE = 0x48, 0x10501
LARGEST_SIDE_IN_EXPORT = 64
BLOCK_BYTES = {"DXT1": 8, "BC7": 16}
NAMES = ["None", "Asset", "/Script/CoreUObject", "/Script/Engine", "Package", "Class", "PF_DXT1", "PF_BC7"]


def fname(text: str, names: list[str] = NAMES) -> bytes:
    return struct.pack("<ii", names.index(text), 0)


def header(class_name: str, export_size: int, dependencies: list[str], imported_class: str = "") -> bytes:
    """The .uasset of a package with one export. With `imported_class`, it imports each dependency's export too."""
    names = [*NAMES, class_name, *dependencies]
    if imported_class:
        names += [imported_class, *map(basename, dependencies)]

    def imported(kind: str, outer: int, name: str) -> bytes:
        return fname("/Script/CoreUObject") + fname(kind, names) + struct.pack("<i", outer) + fname(name, names)

    name_table = b"".join(fstring(name) + bytes(4) for name in names)
    imports = [imported("Package", 0, "/Script/Engine"), imported("Class", -1, class_name)]
    imports += [imported("Package", 0, name) for name in dependencies]
    if imported_class:
        imports += [imported(imported_class, -3 - at, basename(name)) for at, name in enumerate(dependencies)]
    import_offset = SUMMARY_SIZE + len(name_table)
    export_offset = import_offset + IMPORT_SIZE * len(imports)
    depends_offset = export_offset + EXPORT_SIZE
    size = depends_offset + 4
    summary = MAGIC + struct.pack("<6i", -7, 0, 0, 0, 0, size) + fstring("None")
    summary += struct.pack("<I4i", COOKED, len(names), SUMMARY_SIZE, 0, 0)
    summary += struct.pack("<5i", 1, export_offset, len(imports), import_offset, depends_offset)
    export = struct.pack("<i12x8sIqq", -2, fname("Asset"), 0, export_size, size)
    tables = name_table + b"".join(imports) + export.ljust(EXPORT_SIZE, b"\0") + bytes(4)
    return summary.ljust(SUMMARY_SIZE, b"\0") + tables


class Texture(NamedTuple):
    """The fields are named by the files' extensions."""

    uasset: bytes
    uexp: bytes
    ubulk: bytes


def mip_size(pixel_format: str, side: int) -> int:
    return ((side + 3) // 4) ** 2 * BLOCK_BYTES[pixel_format]


def texture(pixel_format: str, side: int, blocks: bytes) -> Texture:
    """A square Texture2D. `blocks` is its largest mip, and each smaller mip is the beginning of that."""
    export_offset = len(header("Texture2D", 0, []))
    no_properties = fname("None") + struct.pack("<IHHI", 0, 1, 1, 1)
    export = bytearray(no_properties + fname(f"PF_{pixel_format}"))
    skip_position = len(export)
    export += struct.pack("<q3i", 0, side, side, 1) + fstring(f"PF_{pixel_format}")
    export += struct.pack("<ii", 0, side.bit_length())
    bulk = b""
    for level in range(side.bit_length()):
        mip_side = side >> level
        mip = blocks[: mip_size(pixel_format, mip_side)]
        if mip_side > LARGEST_SIDE_IN_EXPORT:
            export += struct.pack("<4Iq", 1, IN_BULK_FILE, len(mip), len(mip), len(bulk))
            bulk += mip
        else:
            export += struct.pack("<4I", 1, IN_EXPORT, len(mip), len(mip))
            export += struct.pack("<q", export_offset + len(export) + 8) + mip
        export += struct.pack("<3i", mip_side, mip_side, 1)
    is_virtual = bytes(4)
    export += is_virtual
    struct.pack_into("<q", export, skip_position, export_offset + len(export))
    export += fname("None")
    return Texture(header("Texture2D", len(export), []), bytes(export) + MAGIC, bulk)
