"""Making a mod for a game with containers, and handing its packages to asset editors."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from ..contenders import Contender
from ..data import MIB, noise
from ..run import Run, require
from ..writers import zen
from ..writers.content import Content, content
from ..writers.iostore import package_name, write_container, write_global
from .tables import count_lines, hollow_game, package_path, time_until_usable

TEXTURE = "Game/Content/Texture.uasset"
SIDE = 256
IMPORTS = 5


def zen_package(path: str, side: int, imported: list[str]) -> tuple[str, Content]:
    export = zen.texture_export(side, noise(0, side * side // 2))
    package = zen.package(package_name(path), export, list(map(package_name, imported)))
    return path, content(package, compress=True)


def container_mod(run: Run) -> None:
    count = run.data.scaled(300_000)

    def members() -> Iterator[tuple[str, Content]]:
        yield from hollow_game(count)
        yield zen_package(TEXTURE, SIDE, [])

    game = run.data.made("hollow-with-texture", lambda path: write_container(path, members()))
    work = run.data.folder / "container-mod"
    shutil.rmtree(work, ignore_errors=True)
    picture = work / "changes" / f"{TEXTURE}.png"
    picture.parent.mkdir(parents=True)
    Image.linear_gradient("L").resize((SIDE, SIDE)).save(picture)
    for contender in run.each([Contender("pakfs", game)], memory=200 * MIB):
        time_until_usable(run, "modded mount", contender, package_path(count - 1))
        line = f"'{contender.pakfs}' pack --quiet --force changes --base '{game}' --to Mine_P.pak"
        run.time("container mod", contender, line, work)
        listed = subprocess.check_output([contender.pakfs, "list", "Mine_P.utoc"], cwd=work, text=True)
        require(TEXTURE in listed, "the mod has the texture")
    shutil.rmtree(work)


def old_form(run: Run) -> None:
    count = run.data.scaled(5000)

    def write_game(folder: Path) -> None:
        paths = list(map(package_path, range(count)))
        members = (zen_package(path, 128, paths[number // 2 : number][:IMPORTS]) for number, path in enumerate(paths))
        write_container(folder, members)
        write_global(folder, zen.script_objects())

    game = run.data.made("zen-packages", write_game)
    out = run.data.folder / "extracted"
    for contender in run.each([Contender("pakfs", game)], memory=200 * MIB):
        for work, flag, files in [("extract packages", "", count), ("extract legacy", "--legacy", 2 * count)]:
            shutil.rmtree(out, ignore_errors=True)
            line = f"'{contender.pakfs}' extract --quiet {flag} . --include 'Game/*' --to '{out}'"
            run.time(work, contender, line, game)
            require(count_lines("find", out, "-type", "f") == files, f"{work} writes {files} files")
    shutil.rmtree(out, ignore_errors=True)
