"""Work on the LSX views of Larian's binary files."""

import random
from collections.abc import Iterator
from xml.etree import ElementTree

from ..contenders import Contender
from ..run import Run, require
from ..writers.larian import TYPES, lsf, write_lspk

FOLDER = "Public/Shared/RootTemplates"
READ = "find . -name '*.{}' -print0 | xargs -0 cat"


def children_of(number: int) -> int:
    """The counts are log-normal, and give a file about 60 attributes in the median."""
    return 1 + int(random.Random(number).lognormvariate(1.7, 1))


def members(count: int) -> Iterator[tuple[str, bytes]]:
    for number in range(count):
        yield f"{FOLDER}/{number:04}.lsf", lsf(number, children_of(number))


def lsx(run: Run) -> None:
    count = run.data.scaled(5000)
    pak = run.data.made("larian.pak", lambda path: write_lspk(path, members(count)))
    with_views = Contender("pakfs", pak, ("--convert",))
    if run.rounds:
        with with_views.mounted() as mount:
            views = sorted((mount.point / FOLDER).glob("*.lsx"))
            shown = [len(ElementTree.parse(view).findall(".//attribute")) for view in views]
        require(shown == [children_of(number) * len(TYPES) for number in range(count)], "every attribute is shown")
    for contender in run.each([with_views, Contender("pakfs without views", pak)]):
        with contender.mounted() as mount:
            with run.timing("lsx mount", contender, since=mount.started):
                (mount.point / FOLDER).stat()
            run.time("lsx read", contender, READ.format("lsx" if contender.options else "lsf"), mount.point)
