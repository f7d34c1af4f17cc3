"""What each figure is called, and what pakfs aims at."""

from typing import NamedTuple

from .contenders import EARLIER


class Work(NamedTuple):
    title: str
    unit: str = "ms"
    # Whether docs/performance.md shows it.
    is_published: bool = True


WORKS = {
    "list": Work("20,000 files: `ls -lR`"),
    "read": Work("Read them all, from a stored archive"),
    "read again": Work("Read them all again"),
    "tenth": Work("Read a random tenth"),
    "cold": Work("Read them all, with a cold page cache"),
    "deflated": Work("Read them all, from a zlib pak"),
    "iostore stored": Work("Read them all, from a stored IoStore container"),
    "iostore zlib": Work("Read them all, from a zlib IoStore container"),
    "zip stored": Work("Read them all, from a stored ZIP"),
    "zip deflated": Work("Read them all, from a deflated ZIP"),
    "checked pak stored": Work("Read them all, from a stored pak with hashes", is_published=False),
    "checked container stored": Work("Read them all, from a stored container with hashes", is_published=False),
    "checked zip stored": Work("Read them all, from a stored ZIP with hashes", is_published=False),
    "checked pak deflated": Work("Read them all, from a deflated pak with hashes", is_published=False),
    "checked container deflated": Work("Read them all, from a deflated container with hashes", is_published=False),
    "checked zip deflated": Work("Read them all, from a deflated ZIP with hashes", is_published=False),
    "changes list": Work("With `--changes`: `ls -lR` of them"),
    "changes read": Work("With `--changes`: read them all, from a stored pak"),
    "changes save": Work("With `--changes`: save 2,000 of them by `sed -i`"),
    "extract": Work("Extract them"),
    "pack": Work("Pack them with zlib"),
    "packed size": Work("The size of that pak", "MiB", is_published=False),
    "pack zip": Work("Pack them as a ZIP"),
    "packed zip size": Work("The size of that ZIP", "MiB"),
    "idle": Work("Processor time of an idle mount in 10 s", is_published=False),
    "large": Work("One file of 1 GiB: read it, stored"),
    "large decoded": Work("Read it, compressed"),
    "random 1": Work("16,000 random reads in it, stored"),
    "random 8": Work("The same, by 8 readers", is_published=False),
    "zip random": Work("1,000 random reads in it, in a deflated ZIP"),
    "zip random memory": Work("Memory for those", "MiB"),
    "stream forwards": Work("Read 256 MiB of one deflated ZIP member"),
    "stream backwards": Work("Read it backwards"),
    "oodle cat": Work("`pakfs cat` of one Oodle member of 1 GiB"),
    "oodle processor": Work("Processor time for that"),
    "oodle read": Work("Read it in a mount"),
    "oodle files": Work("Read 20,000 Oodle files in a mount"),
    "mount": Work("Mount a ZIP of 500,000 files"),
    "memory": Work("Memory for each of its files", "bytes"),
    "iostore mount": Work("Mount an IoStore game of 300,000 chunks and 60 GiB"),
    "iostore memory": Work("Memory for that", "MiB"),
    "iostore deps": Work("`deps` of an asset there that needs 5,000 packages"),
    "modded mount": Work("Mount that game with a texture in it", is_published=False),
    "container mod": Work("Pack a repainted texture for that game"),
    "extract packages": Work("Extract 5,000 packages from a container", is_published=False),
    "extract legacy": Work("Extract 5,000 packages with `--legacy`"),
    "game list": Work("`list` of 300,000 files with four mods", is_published=False),
    "game conflicts": Work("`conflicts` of 300,000 files with four mods"),
    "textures mount": Work("Mount 5,000 textures", is_published=False),
    "textures list": Work("`ls -l` of 5,000 textures with their views"),
    "png DXT1": Work("Read the PNG of a DXT1 texture of 4,096²"),
    "png BC7": Work("Read the PNG of a BC7 texture of 4,096²"),
    "png start DXT1": Work("Read the first 64 KiB of the DXT1 one", is_published=False),
    "png start BC7": Work("Read only its first 64 KiB"),
    "png readers": Work("32 readers of such PNGs", is_published=False),
    "png readers memory": Work("Memory for 32 readers of such PNGs", "MiB"),
    "browse": Work("List 1,000 such textures as a file manager does", is_published=False),
    "browse busy": Work("The same, while four thumbnails are being read", is_published=False),
    "browse memory": Work("Memory for that listing", "MiB", is_published=False),
    "meshes list": Work("`ls -l` of 500 meshes that share 50 textures"),
    "mesh readers": Work("8 readers of meshes with 500,000 triangles", is_published=False),
    "mesh readers memory": Work("Memory for 8 readers of meshes with 500,000 triangles", "MiB"),
    "json grep": Work("`grep -r` through the JSON of 20,000 packages"),
    "json mappings": Work("Mount 300,000 files with mappings of 10,000 structs"),
    "json table": Work("Read the JSON of a table of 50,000 rows"),
    "json table memory": Work("Memory for that JSON", "MiB", is_published=False),
    "json pack": Work("Change one number in it, and pack"),
    "lsx mount": Work("Mount 5,000 of Larian's LSF files", is_published=False),
    "lsx read": Work("Read 5,000 LSF files as LSX"),
    "picture back": Work("Pack a PNG of 4,096² as DXT1, with mips"),
    "bink encode": Work("Pack three minutes of stereo as Bink Audio"),
    "bink decode": Work("Read the WAV of that sound", is_published=False),
    "http": Work("HTTP: read 200 MiB"),
    "dependencies": Work("HTTP: read an asset and its 200 dependencies"),
}

BEST_PEER = "best peer"


class Target(NamedTuple):
    work: str
    # A contender, BEST_PEER, or nothing for a figure that stands alone.
    baseline: str
    at_most: float
    subject: str = "pakfs"
    # Where the baseline's figure is from other work.
    baseline_work: str = ""


TARGETS = [
    Target("list", "folder", 1.3),
    Target("read", "folder", 1.1),
    Target("read", BEST_PEER, 0.5),
    Target("read again", "folder", 1.1),
    Target("tenth", "squashfuse_ll", 0.6),
    Target("tenth", "pakfs without reading ahead", 1),
    Target("cold", BEST_PEER, 1),
    Target("deflated", "folder", 1.5),
    Target("deflated", BEST_PEER, 0.4),
    Target("iostore stored", "pakfs on a pak", 1.1),
    Target("iostore zlib", "pakfs on a pak", 1.1),
    Target("zip stored", BEST_PEER, 0.5),
    Target("zip deflated", BEST_PEER, 0.35),
    # Release 0.2.0 checked no hashes.
    *(Target(work, EARLIER, 1.3) for work in WORKS if work.startswith("checked")),
    Target("changes list", "pakfs without --changes", 1.3),
    Target("changes read", "pakfs without --changes", 1.3),
    Target("extract", "unzip", 0.5),
    Target("pack zip", "zip", 0.5),
    Target("packed zip size", "zip", 1.03),
    Target("idle", "", 0),
    Target("large", "squashfuse_ll", 0.6),
    Target("large decoded", "squashfuse_ll", 0.6),
    Target("large decoded", "squashfuse_ll", 0.6, "pakfs decrypting"),
    Target("random 1", BEST_PEER, 1),
    Target("random 8", BEST_PEER, 1),
    Target("zip random", BEST_PEER, 0.5),
    Target("zip random memory", "", 150),
    Target("oodle processor", "ooz", 2.1),
    Target("oodle cat", "ooz", 1.25),
    Target("oodle read", "ooz", 1.25, baseline_work="oodle cat"),
    Target("oodle files", "ooz", 1.25),
    Target("mount", BEST_PEER, 0.1),
    Target("mount", "fuse-zip", 0.06, "pakfs on ENPAK"),
    Target("mount", "fuse-zip", 0.05, "pakfs on Unreal"),
    Target("mount", "pakfs on ENPAK", 12, "pakfs at 5 million"),
    Target("memory", "", 100, "pakfs on ENPAK"),
    Target("memory", "", 100, "pakfs on Unreal"),
    # Ten times the entries in twelve times the memory.
    Target("memory", "pakfs on ENPAK", 1.2, "pakfs at 5 million"),
    Target("iostore mount", "pakfs on a pak", 1.5),
    Target("iostore memory", "allowance", 1),
    Target("iostore deps", "pakfs", 2, baseline_work="iostore mount"),
    Target("container mod", "pakfs", 3, baseline_work="modded mount"),
    Target("extract legacy", "pakfs", 2, baseline_work="extract packages"),
    Target("game conflicts", "pakfs", 2, baseline_work="game list"),
    Target("textures mount", "pakfs without views", 1),
    Target("textures list", "pakfs without views", 3),
    # Release 0.2.0 showed no properties.
    Target("textures list", EARLIER, 2),
    Target("png DXT1", "texture2ddecoder", 1),
    Target("png BC7", "texture2ddecoder", 1),
    Target("png start DXT1", "pakfs", 0.05, baseline_work="png DXT1"),
    Target("png start BC7", "pakfs", 0.05, baseline_work="png BC7"),
    Target("png readers memory", "", 400),
    Target("picture back", "ImageMagick", 1),
    Target("bink encode", "pakfs", 5, baseline_work="bink decode"),
    # Release 0.2.0 embedded no textures.
    Target("meshes list", EARLIER, 2),
    Target("mesh readers memory", "", 256),
    # Four readers and the lister share the cores. A listing that waited for their pictures would take far longer.
    Target("browse busy", "pakfs", 5, baseline_work="browse"),
    Target("browse memory", "", 400),
    Target("json grep", "pakfs without views", 3),
    Target("json mappings", "pakfs without views", 2),
    Target("json table", "pakfs on 5,000 rows", 12),
    Target("json table memory", "", 192),
    Target("json pack", "pakfs on 5,000 rows", 12),
    Target("lsx mount", "pakfs without views", 1),
    Target("lsx read", "pakfs without views", 3),
    Target("http", "curl", 1.3),
    Target("dependencies", "pakfs without the prefetch", 0.25),
]
