"""Adds pakfs's actions to the menus of folders and archives in Nautilus. It needs python3-nautilus."""

import os

from gi.repository import Gio, GObject, Nautilus

ARCHIVES = (".pak", ".pk3", ".pk4", ".utoc", ".ucas")
FOR_GAMES = {"Open as a game": ["open"], "Edit as a mod": ["edit"]}
FOR_ARCHIVES = {"Edit as a mod": ["edit"]}
FOR_MODS = {"Install the mod": ["desktop", "install-mod"], "Save the mod as": ["desktop", "save-mod"]}


def run(_item, arguments):
    Gio.Subprocess.new(["pakfs", *arguments], Gio.SubprocessFlags.STDERR_SILENCE)


def is_mod(path):
    """Whether this is a folder of changes, or a writable mount of pakfs."""
    mount, _ = Gio.unix_mount_at(path)
    if mount and Gio.unix_mount_get_fs_type(mount) == "fuse.pakfs":
        return not Gio.unix_mount_is_readonly(mount)
    return os.path.exists(os.path.join(path, ".pakfs.json"))


def actions_for(paths):
    if not paths or None in paths:
        return {}
    if len(paths) == 1 and is_mod(paths[0]):
        return FOR_ARCHIVES | FOR_MODS
    if all(os.path.isdir(path) for path in paths):
        return FOR_GAMES
    return FOR_ARCHIVES if all(path.lower().endswith(ARCHIVES) for path in paths) else {}


def items_for(files, prefix):
    paths = [file.get_location().get_path() for file in files]
    items = []
    for label, command in actions_for(paths).items():
        item = Nautilus.MenuItem(name=f"{prefix}::{command[-1]}", label=label)
        item.connect("activate", run, command + paths)
        items.append(item)
    return items


class PakfsMenu(GObject.GObject, Nautilus.MenuProvider):
    # Before Nautilus 43, the window comes before the files.
    def get_file_items(self, *arguments):
        return items_for(arguments[-1], "Pakfs")

    def get_background_items(self, *arguments):
        return items_for(arguments[-1:], "PakfsBackground")
