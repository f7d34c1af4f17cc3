"""IoStore containers of version 5, as engines 5.0 to 5.3 write them."""

import struct
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from blake3 import blake3

from .content import BLOCK_SIZE, Content, Members, array, content, fstring
from .zen import name_hash

CONTAINER_ID = b"pakfs-bm"
PACKAGE, SCRIPT_OBJECTS, CONTAINER_HEADER = 1, 5, 6
COMPRESSED_AND_INDEXED = 1 | 8
NONE = 0xFFFFFFFF


def package_name(path: str) -> str:
    return "/" + path.replace("/Content/", "/", 1).removesuffix(".uasset")


def package_id(path: str) -> bytes:
    return struct.pack("<Q", name_hash(package_name(path)))


def chunk_id(package: bytes, kind: int) -> bytes:
    return package + bytes([0, 0, 0, kind])


def write_container(
    folder: Path, members: Members, imports: Mapping[str, list[str]] | None = None, codec: str = "Zlib"
) -> None:
    """Writes game.utoc and game.ucas. Every member is a package, and `imports` says which others it needs."""
    folder.mkdir()
    places: dict[bytes, bytes] = {}
    hashes: dict[bytes, bytes] = {}
    blocks: list[bytes] = []
    paths = []
    with (folder / "game.ucas").open("wb") as data:

        def add(chunk: bytes, member: Content) -> None:
            places[chunk] = (len(blocks) * BLOCK_SIZE).to_bytes(5, "big") + member.size.to_bytes(5, "big")
            hashes[chunk] = b"" if member.is_hollow else content_hash(member)
            blocks.extend(block_records(data.tell(), member))
            member.write(data)

        for path, member in members:
            paths.append(path)
            add(chunk_id(package_id(path), PACKAGE), member)
        add(chunk_id(CONTAINER_ID, CONTAINER_HEADER), content(container_header(paths, imports or {}), False))

    # As in real tables, the order of the chunks has nothing to do with that of their data.
    chunks = sorted(places)
    numbers = {chunk: number for number, chunk in enumerate(chunks)}
    index = directory_index({path: numbers[chunk_id(package_id(path), PACKAGE)] for path in paths})
    header = table_header(len(chunks), len(blocks), len(index), CONTAINER_ID)
    metas = b"".join(hashes[chunk].ljust(33, b"\0") for chunk in chunks)
    method = codec.encode().ljust(32, b"\0")
    parts = [header, *chunks, *(places[chunk] for chunk in chunks), *blocks, method, index, metas]
    (folder / "game.utoc").write_bytes(b"".join(parts))


def write_global(folder: Path, script_objects: bytes) -> None:
    member = content(script_objects, compress=False)
    blocks = block_records(0, member)
    header = table_header(1, len(blocks), 0, b"\xff" * 8)
    place = member.size.to_bytes(10, "big")
    parts = [header, chunk_id(bytes(8), SCRIPT_OBJECTS), place, *blocks, b"Zlib".ljust(32, b"\0")]
    (folder / "global.utoc").write_bytes(b"".join(parts) + content_hash(member).ljust(33, b"\0"))
    (folder / "global.ucas").write_bytes(script_objects)


def table_header(chunks: int, blocks: int, index_size: int, container_id: bytes) -> bytes:
    header = b"-==--==--==--==-" + struct.pack("<7I", 5, 144, chunks, blocks, 12, 1, 32)
    return header + struct.pack(
        "<3I8s16xIIq48x", BLOCK_SIZE, index_size, 1, container_id, COMPRESSED_AND_INDEXED, 0, -1
    )


def content_hash(member: Content) -> bytes:
    blocks = map(zlib.decompress, member.blocks) if member.is_compressed else member.blocks
    return blake3(b"".join(member.plain_blocks or blocks)).digest(20)


def block_records(position: int, member: Content) -> list[bytes]:
    records = []
    for number, block in enumerate(member.blocks):
        size = min(BLOCK_SIZE, member.size - number * BLOCK_SIZE)
        records.append(struct.pack("<QI", position | len(block) << 40, size | member.is_compressed << 24))
        position += len(block)
    return records


def container_header(paths: list[str], imports: Mapping[str, list[str]]) -> bytes:
    """Version 3: a store of 16 bytes for each package, followed by the lists of imports."""
    entries, lists = bytearray(), bytearray()
    for path in paths:
        needed = imports.get(path, [])
        distance = 16 * len(paths) + len(lists) - len(entries)
        entries += struct.pack("<II8x", len(needed), distance if needed else 0)
        lists += b"".join(map(package_id, needed))
    header = b"nCoI" + struct.pack("<I", 3) + CONTAINER_ID + array([package_id(path) for path in paths])
    unused_arrays = array([]) * 5
    return header + struct.pack("<I", len(entries) + len(lists)) + entries + lists + unused_arrays


@dataclass
class Directory:
    name: int = NONE
    first_child: int = NONE
    next_sibling: int = NONE
    first_file: int = NONE
    children: dict[str, int] = field(default_factory=dict)


def directory_index(chunk_numbers: Mapping[str, int]) -> bytes:
    names: dict[str, int] = {}
    directories = [Directory()]
    files: list[bytes] = []
    for path, chunk in chunk_numbers.items():
        *folders, name = path.split("/")
        parent = directories[0]
        for folder in folders:
            if folder not in parent.children:
                directories.append(Directory(names.setdefault(folder, len(names)), next_sibling=parent.first_child))
                parent.first_child = parent.children[folder] = len(directories) - 1
            parent = directories[parent.children[folder]]
        files.append(struct.pack("<3I", names.setdefault(name, len(names)), parent.first_file, chunk))
        parent.first_file = len(files) - 1
    records = [
        struct.pack("<4I", each.name, each.first_child, each.next_sibling, each.first_file) for each in directories
    ]
    return fstring("../../../") + array(records) + array(files) + array([fstring(name) for name in names])
