"""The work that is timed. A group generates its data, checks the contenders' bytes, and then runs its rounds."""

from collections.abc import Callable

from ..run import Run
from .checks import checked_deflated, checked_stored, stream
from .containers import container_mod, old_form
from .edits import picture_back, sound_back
from .files import cold, deflated, extract, idle, iostore, pack, stored, zips
from .large import large, large_decoded, large_zip
from .larian import lsx
from .models import large_meshes, many_meshes
from .oodle import oodle_files, oodle_member
from .properties import json_grep, json_mappings, json_table
from .remote import dependencies, http
from .saving import changes, saving
from .tables import conflicts, many, many_chunks
from .textures import browsing, many_textures, png
from .zip_packing import pack_zip

GROUPS: dict[str, Callable[[Run], None]] = {
    group.__name__: group
    for topic in [
        [stored, deflated, cold, iostore, zips, extract, pack, pack_zip, idle],
        [checked_stored, checked_deflated, stream],
        [changes, saving],
        [large, large_decoded, large_zip],
        [oodle_member, oodle_files],
        [many, many_chunks, conflicts],
        [container_mod, old_form],
        [many_textures, png, browsing],
        [many_meshes, large_meshes],
        [json_grep, json_mappings, json_table],
        [lsx],
        [picture_back, sound_back],
        [http, dependencies],
    ]
    for group in topic
}
