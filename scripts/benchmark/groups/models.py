"""Work on the GLB views of Unreal meshes, in zlib paks."""

import json
import struct
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..contenders import EARLIER, Contender
from ..run import Run, require
from ..writers.content import Content, content
from ..writers.meshes import material, static_mesh
from ..writers.pak import write_pak
from .textures import CONVERT, package, read_whole

FOLDER = "Game/Content/Meshes"
TEXTURES = 50
READERS = 8


def members(meshes: int, squares: int) -> Iterator[tuple[str, Content]]:
    """Each mesh has a material of its own, and each material a colour texture and a normal map."""
    texture = package("DXT1", 512)
    names = [f"Textures/T_{number // 2}_{'DN'[number % 2]}" for number in range(TEXTURES)]
    for name in names:
        yield from ((f"Game/Content/{name}.{extension}", member) for extension, member in texture.items())
    for number in range(meshes):
        first = 2 * number % TEXTURES
        packages = {
            f"Materials/M_{number}": material([f"/Game/{name}" for name in names[first : first + 2]]),
            f"Meshes/SM_{number}": static_mesh(squares, f"/Game/Materials/M_{number}"),
        }
        for name, files in packages.items():
            for extension, data in files.items():
                yield f"Game/Content/{name}.{extension}", content(data, compress=True)


def view(point: Path, number: int) -> Path:
    return point / FOLDER / f"SM_{number}.uasset.glb"


def check_model(path: Path, squares: int) -> None:
    with path.open("rb") as file:
        [json_size] = struct.unpack("<12xI4x", file.read(20))
        document = json.loads(file.read(json_size))
    indices = document["accessors"][document["meshes"][0]["primitives"][0]["indices"]]
    require(indices["count"] == 6 * squares**2, "the model has all its triangles")
    require(len(document["images"]) == 2, "the model has both its textures")


def many_meshes(run: Run) -> None:
    count, squares = run.data.scaled(500), 32
    pak = run.data.made("meshes.pak", lambda path: write_pak(path, members(count, squares)))
    for contender in run.each([Contender("pakfs", pak, CONVERT), Contender(EARLIER, pak, CONVERT)]):
        with contender.mounted() as mount:
            run.time("meshes list", contender, f"ls -l {FOLDER}", mount.point)
            require(len(list((mount.point / FOLDER).glob("*.glb"))) == count, "every mesh has a view")
            if contender.name != EARLIER:
                check_model(view(mount.point, 0), squares)


def large_meshes(run: Run) -> None:
    squares = 500 if run.data.shrink == 1 else 32
    pak = run.data.made("large-meshes.pak", lambda path: write_pak(path, members(READERS, squares)))
    for contender in run.each([Contender("pakfs", pak, CONVERT)]):
        with contender.mounted() as mount:
            with (
                run.peak_memory("mesh readers memory", contender, mount),
                run.timing("mesh readers", contender),
                ThreadPoolExecutor(READERS) as pool,
            ):
                list(pool.map(read_whole, [view(mount.point, number) for number in range(READERS)]))
            check_model(view(mount.point, 0), squares)
