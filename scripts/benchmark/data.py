"""Generates the files, and the same files in each contender's format."""

import hashlib
import random
import shutil
import struct
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

MIB = 1 << 20
SIXTEEN_LETTERS = bytes(97 + byte % 16 for byte in range(256))
MANY = 500_000
DEPENDENCIES = 200

STORED = {
    "pak": "pakfs pack {0} --to {1} --format enpak1",
    "squashfs": "mksquashfs {0} {1} -quiet -no-progress -no-duplicates -noI -noD -noF -noX",
    "zip": "cd {0} && zip -qr0 ../{1} .",
    "tar": "tar -C {0} -cf {1} .",
}
DEFLATED = {
    "pak": "pakfs pack {0} --to {1} --format unreal --compress zlib",
    "squashfs": "mksquashfs {0} {1} -quiet -no-progress -no-duplicates -comp gzip -Xcompression-level 6 -b 64K",
    "zip": "cd {0} && zip -qr6 ../{1} .",
}


def content(seed: int, size: int) -> bytes:
    """Bytes that deflate to about half."""
    return random.Random(seed).randbytes(size).translate(SIXTEEN_LETTERS)


def write(path: Path, parts: Iterator[bytes] | list[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(parts)


def mixed_tree(top: Path) -> None:
    """20,000 files of log-normal sizes, 560 MiB in all, in 20 folders of 10 subfolders."""
    sizes = random.Random(1)
    weights = [min(sizes.lognormvariate(0, 1.5), 400) for _ in range(20_000)]
    scale = 560 * MIB / sum(weights)
    for number, weight in enumerate(weights):
        path = top / f"d{number // 1000:02}/s{number // 100 % 10}/f{number:06}.bin"
        write(path, [content(number, int(weight * scale) + 1)])


def one_member(mebibytes: int) -> Callable[[Path], None]:
    return lambda top: write(top / "d/member", (content(part, MIB) for part in range(mebibytes)))


def fstring(text: str) -> bytes:
    return struct.pack("<i", len(text) + 1) + text.encode() + b"\0"


def package(dependencies: list[str]) -> bytes:
    """The header of a cooked Unreal package without versions."""
    names = b"".join(fstring(name) + bytes(4) for name in ["Package", *dependencies])
    imports = b"".join(struct.pack("<7i", 0, 0, 0, 0, 0, 1 + number, 0) for number in range(len(dependencies)))
    start = 73
    end = start + len(names) + len(imports)
    summary = struct.pack("<I6i", 0x9E2A83C1, -7, 0, 0, 0, 0, end) + fstring("None")
    summary += struct.pack(
        "<I8i", 1 << 31, 1 + len(dependencies), start, 0, 0, 0, end, len(dependencies), end - len(imports)
    )
    return summary + names + imports


def game_tree(top: Path) -> None:
    """A map that needs 10 assets, which need 19 each. Unrelated members keep them all apart."""
    needs = {0: range(1, 11)} | {parent: range(10 + parent, DEPENDENCIES + 1, 10) for parent in range(1, 11)}
    for number in range(DEPENDENCIES + 1):
        stem = top / f"Game/Content/A{number:03}"
        write(stem.with_suffix(".uasset"), [package([f"/Game/A{child:03}" for child in needs.get(number, [])])])
        write(stem.with_suffix(".uexp"), [content(number, 48 << 10)])
        write(stem.with_suffix(".unrelated"), [content(-number, MIB)])


def many_names(count: int) -> Iterator[tuple[str, list[str]]]:
    """Folders of 1,000 files with names of 11 bytes."""
    for start in range(0, count, 1000):
        yield f"d{start // 1000:04}", [f"{number:07}.bin" for number in range(start, start + 1000)]


def many_enpak(count: int) -> Callable[[Path], None]:
    """Each file holds the one byte `x`. These are written directly, since folders of them take minutes."""

    def parts() -> Iterator[bytes]:
        offset = 26 + count // 1000 * 41 + count * 29
        yield b"ENPAK\0" + struct.pack("<HH16x", count // 1000, 1)
        for folder, names in many_names(count):
            yield struct.pack("<B16x6s", 0, folder.encode())
            yield b"".join(struct.pack("<BII8x12s", 1, 1, offset + at, name.encode()) for at, name in enumerate(names))
            yield struct.pack("<B17x", 2)
            offset += len(names)
        yield b"x" * count

    return lambda path: write(path, parts())


def many_unreal(path: Path) -> None:
    record = struct.pack("<QQI20sBI", 1, 1, 0, hashlib.sha1(b"x").digest(), 0, 0)
    paths = (f"{folder}/{name}" for folder, names in many_names(MANY) for name in names)
    entries = b"".join(fstring(name) + struct.pack("<Q", 54 * at) + record for at, name in enumerate(paths))
    index = fstring("../../../") + struct.pack("<i", MANY) + entries
    footer = struct.pack("<17xIIQQ20s160x", 0x5A6F12E1, 8, 54 * MANY, len(index), hashlib.sha1(index).digest())
    write(path, [(bytes(8) + record + b"x") * MANY, index, footer])


def many_zip(path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for folder, names in many_names(MANY):
            for name in names:
                member = zipfile.ZipInfo(f"{folder}/{name}")
                member.external_attr = 0o100644 << 16
                archive.writestr(member, b"x")


class Data:
    """A folder of generated files, each made when it is first asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        path, unfinished = self.folder / name, self.folder / f"unfinished-{name}"
        if not path.exists():
            print(f"generating {name}", file=sys.stderr)
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.unlink(missing_ok=True)
            make(unfinished)
            unfinished.rename(path)
        return path

    def packed(self, tree: Path, extension: str, deflated: bool = False) -> Path:
        command = (DEFLATED if deflated else STORED)[extension]
        return self.made(
            f"{tree.name}{'-deflated' if deflated else ''}.{extension}",
            lambda path: subprocess.run(command.format(tree.name, path.name), shell=True, cwd=self.folder, check=True),
        )
