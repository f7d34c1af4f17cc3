"""Usage: read_pak.py PAK FOLDER. Unpacks PAK with pyuepak, and prints its version and mount point."""

import sys
from pathlib import Path
from types import SimpleNamespace

# On import, pyuepak would download Epic's Oodle library, which zlib does not need.
sys.modules["pyuepak.oodle"] = SimpleNamespace(oodle=lambda: None)

from pyuepak import PakFile

pak = PakFile()
pak.read(sys.argv[1])
print(pak.version.name, pak.mount_point)
for name in pak.list_files():
    path = Path(sys.argv[2], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pak.read_file(name))
