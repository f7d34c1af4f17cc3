"""Tagged properties as engine 4.27 writes them, and mappings."""

import struct

from .content import array, fstring
from .packages import COOKED, EXPORT_SIZE, IN_EXPORT, MAGIC, NAMES, fname

TYPES = ["FloatProperty", "IntProperty", "StrProperty", "NameProperty", "StructProperty", "ObjectProperty"]
MEMBERS = ["RowStruct", "Damage", "Range", "Weight", "Price", "Level", "Title", "Socket", "Offset"]
SOUND_NAMES = ["SoundWave", "NumChannels", "SampleRate", "Duration", "BINKA"]
ALL_NAMES = [*NAMES, *TYPES, *MEMBERS, *SOUND_NAMES, "Vector", "Row", "DataAsset", "DataTable"]
NAME_TABLE = b"".join(fstring(name) + bytes(4) for name in ALL_NAMES)
SUMMARY_SIZE = 193
NO_GUID = bytes(4)


def tag(name: str, kind: str, value: bytes, parameters: bytes = b"") -> bytes:
    start = fname(name, ALL_NAMES) + fname(kind, ALL_NAMES)
    return start + struct.pack("<II", len(value), 0) + parameters + b"\0" + value


def weapon(number: int) -> bytes:
    """A list of eight properties."""
    tags = [tag(name, "FloatProperty", struct.pack("<f", number / 8)) for name in ["Damage", "Range", "Weight"]]
    tags += [tag(name, "IntProperty", struct.pack("<i", number)) for name in ["Price", "Level"]]
    tags.append(tag("Title", "StrProperty", fstring(f"Weapon number {number}")))
    tags.append(tag("Socket", "NameProperty", fname("Row", ALL_NAMES)))
    vector = fname("Vector", ALL_NAMES) + bytes(16)
    tags.append(tag("Offset", "StructProperty", struct.pack("<3f", number, 0.1, -1.5), vector))
    return b"".join(tags) + fname("None")


def package(class_name: str, export: bytes) -> dict[str, bytes]:
    """The files by their extensions. The summary is whole, as it must be for an edit."""
    imports = b"".join(
        fname("/Script/CoreUObject") + fname(kind) + struct.pack("<i", outer) + fname(name, ALL_NAMES)
        for kind, outer, name in [("Package", 0, "/Script/Engine"), ("Class", -1, class_name)]
    )
    imports_at = SUMMARY_SIZE + len(NAME_TABLE)
    exports_at = imports_at + len(imports)
    depends_at = exports_at + EXPORT_SIZE
    size = depends_at + 4
    summary = MAGIC + struct.pack("<i16xi", -7, size) + fstring("None")
    summary += struct.pack("<I2i8x5i", COOKED, len(ALL_NAMES), SUMMARY_SIZE, 1, exports_at, 2, imports_at, depends_at)
    summary += struct.pack("<32x3i48xq12xi", 1, 1, len(ALL_NAMES), size + len(export), size)
    record = struct.pack("<i12x8s4x2q40xi16x", -2, fname("Asset"), len(export), size, -1)
    return {"uasset": summary + NAME_TABLE + imports + record + bytes(4), "uexp": export + MAGIC}


def data_asset(number: int) -> dict[str, bytes]:
    return package("DataAsset", weapon(number) + NO_GUID)


def data_table(rows: int) -> dict[str, bytes]:
    row_struct = tag("RowStruct", "ObjectProperty", struct.pack("<i", -2))
    named = [struct.pack("<II", ALL_NAMES.index("Row"), number + 1) + weapon(number) for number in range(rows)]
    return package("DataTable", row_struct + fname("None") + NO_GUID + array(named))


def bink_sound() -> dict[str, bytes]:
    """A sound of Bink Audio in one piece, which has no samples."""
    export = b"".join(tag(name, "IntProperty", bytes(4)) for name in ["NumChannels", "SampleRate"])
    export += tag("Duration", "FloatProperty", bytes(4)) + fname("None") + NO_GUID
    stream = b"ABEU" + struct.pack("<BB2xI16x", 1, 2, 48_000)
    export += struct.pack("<2I", 1, 1) + fname("BINKA", ALL_NAMES)
    export += struct.pack("<3I", IN_EXPORT, len(stream), len(stream))
    offset = len(package("SoundWave", b"")["uasset"]) + len(export) + 8
    return package("SoundWave", export + struct.pack("<q", offset) + stream + bytes(16))


def mappings(structs: int) -> bytes:
    """A .usmap of version 3 with so many structs. As in real games, each has some ten properties."""
    properties, enums = 10, structs // 5
    names = [f"StructOfTheGame{number}" for number in range(structs)]
    names += [f"PropertyOrValue{number}" for number in range(5 * structs)]
    plain = [bytes([kind]) for kind in [1, 2, 3, 4, 5, 10]]
    kinds = [*plain, struct.pack("<BI", 9, 0), struct.pack("<BBI", 8, 9, 1), struct.pack("<BBI", 26, 0, 2), b"\x18\5\2"]

    def enum(number: int) -> bytes:
        return struct.pack("<IH8I", number, 8, *range(structs + number, structs + number + 8))

    def definition(number: int) -> bytes:
        start = struct.pack("<IiHH", number, number // 2 - 1, properties, properties)
        name = [structs + (number * properties + slot) % (5 * structs) for slot in range(properties)]
        return start + b"".join(struct.pack("<HBI", slot, 1, name[slot]) + kinds[slot] for slot in range(properties))

    body = array([struct.pack("<H", len(name)) + name.encode() for name in names])
    body += array(list(map(enum, range(enums)))) + array(list(map(definition, range(structs))))
    return struct.pack("<HBIBII", 0x30C4, 3, 0, 0, len(body), len(body)) + body
