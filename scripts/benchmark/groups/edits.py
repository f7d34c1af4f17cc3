"""Putting edited views back into Unreal assets."""

import io
import os
import shlex
import subprocess
import wave
from pathlib import Path

import numpy
from numpy.typing import NDArray
from PIL import Image

from ..contenders import Contender
from ..data import MIB
from ..run import Run, require
from ..writers.content import content
from ..writers.pak import write_pak
from ..writers.properties import bink_sound
from .textures import CONVERT, FOLDER, large_side, members, package, read_whole

PICTURE = f"{FOLDER}/T_0000.uasset.png"
SOUND = "Game/Content/S_Song.uasset.wav"
RATE = 48_000
SECONDS = 180


def photograph(side: int) -> Image.Image:
    """Slow changes of hue, quicker ones of light, edges and grain."""
    y, x = numpy.ogrid[:side, :side]
    light = numpy.where((5 * x + 3 * y) % 450 < 175, 0.6, 1) * (0.8 + 0.15 * numpy.sin(x / 7) * numpy.cos(y / 9))
    grain = numpy.random.default_rng(1).integers(0, 5, (side, side), numpy.uint8)
    hues = (160 + 70 * numpy.sin(x / 40 + y / 55 + phase) for phase in [0, 1, 2.5])
    return Image.fromarray(numpy.dstack([(hue * light).astype(numpy.uint8) + grain for hue in hues]))


def song(seconds: int) -> bytes:
    """A WAV file in stereo, of a rising tone in noise."""
    time = numpy.arange(seconds * RATE)[:, None] / RATE
    samples = 8000 * numpy.sin(time * time * [40, 50]) + numpy.random.default_rng(1).normal(0, 1000, (len(time), 2))
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return buffer.getvalue()


def samples_of(path: Path) -> NDArray[numpy.float32]:
    with wave.open(str(path)) as file:
        return numpy.frombuffer(file.readframes(file.getnframes()), "<i2").astype(numpy.float32)


def place(folder: Path, name: str) -> Path:
    (folder / name).parent.mkdir(parents=True)
    return folder / name


def pack_line(edits: Path, base: Path, mod: Path) -> list[str]:
    return [os.environ["PAKFS_PROGRAM"], "pack", "-q", "--force", str(edits), "--base", str(base), "--to", str(mod)]


def picture_back(run: Run) -> None:
    side = large_side(run)
    base = run.data.made("DXT1.pak", lambda path: write_pak(path, members([package("DXT1", side)])))
    edits = run.data.made("edited-picture", lambda top: photograph(side).save(place(top, PICTURE)))
    mod, dds = run.data.folder / "picture_P.pak", run.data.folder / "picture.dds"
    lines = {
        "pakfs": pack_line(edits, base, mod),
        # ImageMagick writes all the mips unless it is told not to.
        "ImageMagick": ["convert", str(edits / PICTURE), "-define", "dds:compression=dxt1", str(dds)],
    }
    for contender in run.each([Contender(name, edits) for name in lines], memory=300 * MIB):
        run.time("picture back", contender, shlex.join(lines[contender.name]), run.data.folder)
    if run.rounds:
        with Contender("pakfs", mod, CONVERT).mounted() as mount:
            images = (Image.open(top / PICTURE).convert("RGB") for top in [edits, mount.point])
            saved, shown = (numpy.asarray(image, numpy.float32) for image in images)
        quality = 10 * numpy.log10(255**2 / numpy.mean((saved - shown) ** 2))
        require(quality >= 35, f"the picture keeps 35 dB; it has {quality:.1f}")


def sound_back(run: Run) -> None:
    files = {SOUND.replace("uasset.wav", extension): data for extension, data in bink_sound().items()}
    stored = [(name, content(data, compress=False)) for name, data in files.items()]
    base = run.data.made("sound.pak", lambda path: write_pak(path, stored))
    edits = run.data.made("edited-sound", lambda top: place(top, SOUND).write_bytes(song(run.data.scaled(SECONDS))))
    mod = run.data.folder / "sound_P.pak"
    for pakfs in run.each([Contender("pakfs", mod, CONVERT)], memory=200 * MIB):
        with run.timing("bink encode", pakfs):
            subprocess.run(pack_line(edits, base, mod), check=True)
        with pakfs.mounted() as mount, run.timing("bink decode", pakfs):
            read_whole(mount.point / SOUND)
    if run.rounds:
        with Contender("pakfs", mod, CONVERT).mounted() as mount:
            saved, shown = samples_of(edits / SOUND), samples_of(mount.point / SOUND)
        quality = 10 * numpy.log10(numpy.mean(saved**2) / numpy.mean((saved - shown) ** 2))
        require(quality >= 28, f"the sound keeps 28 dB; it has {quality:.1f}")
