"""Work on the JSON views of Unreal packages, in zlib paks."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from ..contenders import Contender
from ..run import Run, require
from ..writers.content import Content, content
from ..writers.pak import write_pak
from ..writers.properties import data_asset, data_table, mappings
from .tables import package_path

CONVERT = ("--convert",)
TABLE = "Game/Content/DT_Weapons"


def members(stem: str, files: dict[str, bytes]) -> Iterator[tuple[str, Content]]:
    for extension, data in files.items():
        yield f"{stem}.{extension}", content(data, compress=True)


def stem(number: int) -> str:
    return package_path(number).removesuffix(".uasset")


def json_grep(run: Run) -> None:
    count = run.data.scaled(20_000)
    assets = (member for number in range(count) for member in members(stem(number), data_asset(number)))
    pak = run.data.made("data-assets.pak", lambda path: write_pak(path, assets))
    for contender in run.each([Contender("pakfs", pak, CONVERT), Contender("pakfs without views", pak)]):
        views = "--include='*.json'" if contender.options else ""
        search = f"test $(grep -rl {views} 'Weapon number' . | wc -l) = {count}"
        run.time_on_a_fresh_mount("json grep", contender, search)


def json_mappings(run: Run) -> None:
    count = run.data.scaled(150_000)
    asset = dict(members("", data_asset(0)))
    files = ((stem(number) + extension, member) for number in range(count) for extension, member in asset.items())
    pak = run.data.made("many-assets.pak", lambda path: write_pak(path, files, share=True))
    usmap = run.data.made("game.usmap", lambda path: path.write_bytes(mappings(run.data.scaled(10_000))))
    with_mappings = Contender("pakfs", pak, (*CONVERT, "--mappings", str(usmap)))
    for contender in run.each([with_mappings, Contender("pakfs without views", pak)]):
        with contender.mounted() as mount, run.timing("json mappings", contender, since=mount.started):
            (mount.point / package_path(count - 1)).stat()


def table_pak(run: Run, rows: int) -> Path:
    return run.data.made(f"table-{rows}.pak", lambda path: write_pak(path, members(TABLE, data_table(rows))))


def json_table(run: Run) -> None:
    large = Contender("pakfs", table_pak(run, run.data.scaled(50_000)), CONVERT)
    small = Contender("pakfs on 5,000 rows", table_pak(run, run.data.scaled(5_000)), CONVERT)
    changes, mod = run.data.folder / "table-changes", run.data.folder / "table_P.pak"
    edited = changes / f"{TABLE}.uasset.json"
    program = os.environ["PAKFS_PROGRAM"]
    for contender in run.each([large, small]):
        with (
            contender.mounted() as mount,
            run.peak_memory("json table memory", contender, mount),
            run.timing("json table", contender),
        ):
            view = (mount.point / f"{TABLE}.uasset.json").read_bytes()
        edited.parent.mkdir(parents=True, exist_ok=True)
        edited.write_bytes(view.replace(b'"Damage": 0.0', b'"Damage": 12.5', 1))
        with run.timing("json pack", contender):
            command = [program, "pack", changes, "--force", "--base", contender.source, "--to", mod]
            subprocess.run(list(map(str, command)), check=True, capture_output=True)
        if contender is small:
            packed = subprocess.check_output([program, "cat", "--convert", mod, f"{TABLE}.uasset.json"])
            require(json.loads(packed)["Asset"]["Rows"]["Row_0"]["Damage"] == 12.5, "the mod has the new number")
        mod.unlink()
    shutil.rmtree(changes, ignore_errors=True)
