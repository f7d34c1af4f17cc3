"""The 20,000 files in a mount with `--changes`."""

import shutil

from ..contenders import Contender
from ..run import READ_ALL, Run, shell
from .files import PAGE_CACHE

SAVE = "find d0[01] -type f -print0 | xargs -0 sed -i 1s/^./X/"


def changes(run: Run) -> None:
    tree = run.data.mixed_tree()
    pak = run.data.unreal_pak(tree, compress=False)
    folder = run.data.folder / "changes"
    shutil.rmtree(folder, ignore_errors=True)
    contenders = [Contender("pakfs", pak, ("--changes", str(folder))), Contender("pakfs without --changes", pak)]
    for contender in run.each(contenders, tree, PAGE_CACHE):
        with contender.mounted() as mount:
            run.time("changes list", contender, "ls -lR", mount.point)
            run.time("changes read", contender, READ_ALL, mount.point)
    shutil.rmtree(folder, ignore_errors=True)


def saving(run: Run) -> None:
    tree = run.data.mixed_tree()
    folder = run.data.folder / "changes"
    shutil.rmtree(folder, ignore_errors=True)
    contenders = [
        Contender("pakfs", run.data.unreal_pak(tree, compress=False), ("--changes", str(folder))),
        Contender("folder", folder),
    ]
    for contender in run.each(contenders):
        folder.mkdir()
        if contender.name == "folder":
            shell(f"cp -r d0[01] '{folder}'", tree)
        run.time_on_a_fresh_mount("changes save", contender, SAVE)
        shutil.rmtree(folder)
