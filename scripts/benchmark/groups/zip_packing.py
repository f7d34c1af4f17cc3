"""Packing 20,000 files of mixed sizes as a ZIP."""

import tempfile
from pathlib import Path

from ..contenders import Contender
from ..data import MIB
from ..run import Run, check_bytes
from .files import PAGE_CACHE


def pack_zip(run: Run) -> None:
    tree = run.data.mixed_tree()
    # The timed `zip` may be cut off, so the size is that of an earlier run of the same command.
    by_zip = run.data.packed(tree, "-deflated.zip")
    is_checked = False
    for contender in run.each([Contender("pakfs", tree), Contender("zip", tree)], memory=PAGE_CACHE):
        with tempfile.TemporaryDirectory(dir=run.data.folder) as folder:
            out = Path(folder) / "packed.zip"
            if contender.name == "zip":
                run.time("pack zip", contender, f"zip -qr6 '{out}' .", tree)
                run.results.add("packed zip size", contender.name, by_zip.stat().st_size / MIB)
                continue
            run.time("pack zip", contender, f"'{contender.pakfs}' pack --quiet . --to '{out}' --format zip", tree)
            run.results.add("packed zip size", contender.name, out.stat().st_size / MIB)
            if not is_checked:
                check_bytes(Contender("pakfs", out), tree)
                is_checked = True
