"""Work on the PNG views of Unreal textures, in zlib paks."""

import io
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Event

import numpy
import texture2ddecoder  # type: ignore[import-not-found, import-untyped, unused-ignore]
from PIL import Image

from ..contenders import EARLIER, Contender
from ..data import MIB, noise
from ..run import Run, require
from ..writers.content import Content, content
from ..writers.packages import BLOCK_BYTES, mip_size, texture
from ..writers.pak import write_pak

FOLDER = "Game/Content/Textures"
CONVERT = ("--convert",)
READERS = 32
DECODERS = {"DXT1": texture2ddecoder.decode_bc1, "BC7": texture2ddecoder.decode_bc7}
# Decoders round DXT1's mixed colours in different ways.
TOLERANCE = {"DXT1": 2, "BC7": 0}

# By extension.
Package = dict[str, Content]


def large_side(run: Run) -> int:
    return 4096 if run.data.shrink == 1 else 256


def blocks(pixel_format: str, side: int) -> bytes:
    data = bytearray(noise(side, mip_size(pixel_format, side)))
    if pixel_format == "BC7":
        # The lowest bit that is set chooses a block's mode. All eight take turns.
        data[::16] = bytes(1 << mode for mode in range(8)) * (len(data) // BLOCK_BYTES["BC7"] // 8)
    return bytes(data)


def package(pixel_format: str, side: int) -> Package:
    files = texture(pixel_format, side, blocks(pixel_format, side))._asdict()
    return {extension: content(data, compress=True) for extension, data in files.items()}


def members(packages: list[Package]) -> Iterator[tuple[str, Content]]:
    for number, files in enumerate(packages):
        for extension, member in files.items():
            yield f"{FOLDER}/T_{number:04}.{extension}", member


def view(point: Path, number: int) -> Path:
    return point / FOLDER / f"T_{number:04}.uasset.png"


def read_whole(path: Path) -> None:
    with path.open("rb", buffering=0) as file:
        buffer = bytearray(128 << 10)
        while file.readinto(buffer):
            pass


def many_textures(run: Run) -> None:
    count = run.data.scaled(5000)
    pak = run.data.made("textures.pak", lambda path: write_pak(path, members([package("DXT1", 256)] * count)))
    contenders = [
        Contender("pakfs", pak, CONVERT),
        Contender(EARLIER, pak, CONVERT),
        Contender("pakfs without views", pak),
    ]
    for contender in run.each(contenders):
        with contender.mounted() as mount:
            with run.timing("textures mount", contender, since=mount.started):
                (mount.point / FOLDER).stat()
            run.time("textures list", contender, f"ls -l {FOLDER}", mount.point)
            views = len(list((mount.point / FOLDER).glob("*.png")))
            require(views == (count if contender.options else 0), f"{views} views are the right number")


def check_picture(png: bytes, pixel_format: str, side: int) -> None:
    """Compares the colours with the other decoder's, which are blue first."""
    theirs = numpy.frombuffer(DECODERS[pixel_format](blocks(pixel_format, side), side, side), numpy.uint8)
    ours = numpy.asarray(Image.open(io.BytesIO(png)).convert("RGB"), numpy.int16)
    difference = numpy.abs(ours - theirs.reshape(side, side, 4)[:, :, 2::-1]).max()
    require(difference <= TOLERANCE[pixel_format], f"the {pixel_format} picture is right; it is off by {difference}")


def png(run: Run) -> None:
    for pixel_format in DECODERS:
        one_png(run, pixel_format, large_side(run))


def one_png(run: Run, pixel_format: str, side: int) -> None:
    pak = run.data.made(f"{pixel_format}.pak", lambda path: write_pak(path, members([package(pixel_format, side)])))
    raw = run.data.made(f"{pixel_format}.raw", lambda path: path.write_bytes(blocks(pixel_format, side)))
    pakfs = Contender("pakfs", pak, CONVERT)
    if run.rounds:
        with pakfs.mounted() as mount:
            check_picture(view(mount.point, 0).read_bytes(), pixel_format, side)
    for contender in run.each([pakfs, Contender("texture2ddecoder", raw)], memory=300 * MIB):
        if contender is not pakfs:
            pixels = run.data.folder / "pixels"
            with run.timing(f"png {pixel_format}", contender):
                pixels.write_bytes(DECODERS[pixel_format](raw.read_bytes(), side, side))
            pixels.unlink()
            continue
        with pakfs.mounted() as mount, run.timing(f"png {pixel_format}", pakfs):
            read_whole(view(mount.point, 0))
        with (
            pakfs.mounted() as mount,
            run.timing(f"png start {pixel_format}", pakfs),
            view(mount.point, 0).open("rb") as file,
        ):
            file.read(64 << 10)


def browsing(run: Run) -> None:
    count = max(READERS, run.data.scaled(1000))

    def write_textures(path: Path) -> None:
        # The first 32 each have their own place in the pak, and the others share those.
        original = package("BC7", large_side(run))
        copies = [{extension: replace(member) for extension, member in original.items()} for _ in range(READERS)]
        write_pak(path, members([copies[number % READERS] for number in range(count)]), share=True)

    pak = run.data.made("large-textures.pak", write_textures)
    for contender in run.each([Contender("pakfs", pak, CONVERT)]):
        with (
            contender.mounted() as mount,
            run.peak_memory("png readers memory", contender, mount),
            run.timing("png readers", contender),
            ThreadPoolExecutor(READERS) as pool,
        ):
            list(pool.map(read_whole, [view(mount.point, number) for number in range(READERS)]))
        with contender.mounted() as mount, run.timing("browse", contender):
            list_as_a_file_manager(mount.point)
        with contender.mounted() as mount, run.peak_memory("browse memory", contender, mount):
            browse_beside_thumbnailers(run, contender, mount.point, count)


def list_as_a_file_manager(point: Path) -> None:
    """Asks GIO for what Thunar and Nautilus need before they can show a folder."""
    command = ["gio", "list", "--attributes=standard::*,time::*,access::*", str(point / FOLDER)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def browse_beside_thumbnailers(run: Run, contender: Contender, point: Path, count: int) -> None:
    thumbnailers = 4
    is_listed = Event()

    def read_pictures(first: int) -> None:
        for number in range(first, count, thumbnailers):
            read_whole(view(point, number))
            if is_listed.is_set():
                return

    with ThreadPoolExecutor(thumbnailers) as pool:
        readers = pool.map(read_pictures, range(thumbnailers))
        try:
            with run.timing("browse busy", contender):
                list_as_a_file_manager(point)
        finally:
            is_listed.set()
        list(readers)
