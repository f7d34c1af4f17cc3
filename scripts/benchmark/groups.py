"""The work that is timed. Each group checks every contender's bytes once, and then runs its rounds."""

import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from . import data as generate
from .contenders import PEERS, Contender, all_of, daemon_of
from .data import Data
from .link import serving

READ_ALL = "find . -type f -print0 | xargs -0 cat"


def shell(line: str, folder: Path) -> None:
    subprocess.run(["bash", "-o", "pipefail", "-c", line], cwd=folder, check=True, stdout=subprocess.DEVNULL)


class Run:
    def __init__(self, data: Data, rounds: int, with_peers: bool) -> None:
        self.data, self.rounds, self.with_peers = data, rounds, with_peers
        # By work, then by contender. Times are in milliseconds.
        self.results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def each(self, contenders: list[Contender], tree: Path | None) -> Iterator[Contender]:
        """Every contender once a round, in an order that rotates."""
        contenders = [each for each in contenders if self.with_peers or each.program not in PEERS]
        for contender in contenders:
            if tree and contender.program in ["pakfs", *PEERS]:
                with contender.mounted(self.data) as point:
                    subprocess.run(["diff", "-rq", tree, point], check=True)
        os.sync()
        for number in range(self.rounds):
            print(f"  round {number + 1}", file=sys.stderr)
            turn = number % len(contenders)
            for contender in contenders[turn:] + contenders[:turn]:
                if isinstance(contender.source, Path):
                    contender.set_cached(True)
                # A virtual machine hands idle memory back to its host, and whoever needs it next pays for that.
                bytearray(b"x") * (3 << 29)
                yield contender

    @contextmanager
    def timing(self, work: str, contender: Contender) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.results[work][contender.name].append(1000 * (time.perf_counter() - start))

    def time(self, work: str, contender: Contender, line: str, folder: Path) -> None:
        with self.timing(work, contender):
            shell(line, folder)

    def mixed_tree(self) -> Path:
        return self.data.made("mixed", generate.mixed_tree)


def stored(run: Run) -> None:
    tree = run.mixed_tree()
    paths = sorted(str(path.relative_to(tree)) for path in tree.rglob("*.bin"))
    tenth = run.data.made("tenth", lambda path: path.write_text("\n".join(random.Random(2).sample(paths, 2000))))
    variants = [
        Contender("pakfs without reading ahead", run.data.packed(tree, "pak"), "read-ahead"),
        Contender("pakfs without namespaces", run.data.packed(tree, "pak"), "namespaces"),
    ]
    for contender in run.each([*all_of(run.data, tree), *variants], tree):
        with contender.mounted(run.data) as point:
            run.time("list", contender, "ls -lR", point)
            run.time("read", contender, READ_ALL, point)
            run.time("read again", contender, READ_ALL, point)
        with contender.mounted(run.data) as point:
            run.time("tenth", contender, f"xargs cat <'{tenth}'", point)


def cold(run: Run) -> None:
    for contender in run.each(all_of(run.data, run.mixed_tree()), None):
        contender.set_cached(False)
        with contender.mounted(run.data) as point:
            run.time("cold", contender, READ_ALL, point)


def deflated(run: Run) -> None:
    tree = run.mixed_tree()
    for contender in run.each(all_of(run.data, tree, deflated=True), tree):
        with contender.mounted(run.data) as point:
            run.time("deflated", contender, READ_ALL, point)


def extract(run: Run) -> None:
    tree = run.mixed_tree()
    lines = {"pakfs": "pakfs extract '{}' --to out", "unzip": "unzip -q '{}' -d out"}
    contenders = [Contender(name, run.data.packed(tree, kind, True)) for name, kind in zip(lines, ["pak", "zip"])]
    for contender in run.each(contenders, None):
        run.time("extract", contender, lines[contender.name].format(contender.source), run.data.folder)
        if len(run.results["extract"][contender.name]) == 1:
            shell(f"diff -r out {tree.name}", run.data.folder)
        shutil.rmtree(run.data.folder / "out")
        os.sync()


def read_at_random(path: Path, readers: int) -> None:
    """16,000 reads of 4 KiB in all. Opening the file counts, since a peer may do its work then."""

    def read(seed: int) -> None:
        with path.open("rb", buffering=0) as file:
            for page in random.Random(seed).choices(range(1 << 18), k=16_000 // readers):
                os.pread(file.fileno(), 4096, 4096 * page)

    with ThreadPoolExecutor(readers) as pool:
        list(pool.map(read, range(readers)))


def large(run: Run) -> None:
    tree = run.data.made("large", generate.one_member(1024))
    for contender in run.each(all_of(run.data, tree), tree):
        with contender.mounted(run.data) as point:
            run.time("large", contender, "cat d/member", point)
        for readers in [1, 8]:
            with contender.mounted(run.data) as point, run.timing(f"random {readers}", contender):
                read_at_random(point / "d/member", readers)


def many(run: Run) -> None:
    data, count = run.data, generate.MANY
    counts = {"pakfs": count, "pakfs on Unreal": count, "pakfs at 5 million": 10 * count}
    contenders = [
        Contender("pakfs", data.made("many.pak", generate.many_enpak(count))),
        Contender("pakfs on Unreal", data.made("many-unreal.pak", generate.many_unreal)),
        Contender("pakfs at 5 million", data.made("many-more.pak", generate.many_enpak(10 * count))),
        Contender("fuse-zip", data.made("many.zip", generate.many_zip)),
    ]
    for contender in run.each(contenders, None):
        start = time.perf_counter()
        with contender.mounted(data) as point:
            if (point / "d0499/0499999.bin").read_bytes() != b"x":
                raise ValueError(f"{contender.name} gave wrong bytes")
            run.results["mount"][contender.name].append(1000 * (time.perf_counter() - start))
            if contender.name in counts:
                kibibytes = re.findall(r"RssAnon:\s*(\d+)", (daemon_of(point) / "status").read_text())[0]
                run.results["memory"][contender.name].append(1024 * int(kibibytes) / counts[contender.name])


def idle(run: Run) -> None:
    contender = Contender("pakfs", run.data.packed(run.mixed_tree(), "pak", deflated=True))
    with contender.mounted(run.data) as point:
        shell(READ_ALL, point)
        time.sleep(3)
        threads = daemon_of(point) / "task"

        def nanoseconds() -> int:
            return sum(int(path.read_text().split()[0]) for path in threads.glob("*/schedstat"))

        before = nanoseconds()
        time.sleep(10)
        if before == 0:
            raise ValueError("this kernel does not count each thread's processor time")
        run.results["idle"][contender.name].append((nanoseconds() - before) / 1e6)


def http(run: Run) -> None:
    tree = run.data.made("stream", generate.one_member(200))
    pak, archive = run.data.packed(tree, "pak"), run.data.packed(tree, "zip")
    with serving(run.data.folder) as url:
        sources = {"pakfs": pak.name, "curl": pak.name, "ratarmount": archive.name}
        for contender in run.each([Contender(name, f"{url}/{file}") for name, file in sources.items()], tree):
            if contender.name == "curl":
                run.time("http", contender, f"curl -fsS --noproxy '*' {contender.source}", tree)
                continue
            with contender.mounted(run.data) as point:
                run.time("http", contender, "cat d/member", point)


def dependencies(run: Run) -> None:
    tree = run.data.made("game", generate.game_tree)
    pak = run.data.packed(tree, "pak", deflated=True)
    # The map first, then its dependencies in an order that the prefetch cannot know.
    order = [0, *random.Random(3).sample(range(1, generate.DEPENDENCIES + 1), generate.DEPENDENCIES)]
    line = "cat " + " ".join(f"Game/Content/A{number:03}.{{uasset,uexp}}" for number in order)
    with serving(run.data.folder) as url:
        contenders = [
            Contender("pakfs", f"{url}/{pak.name}"),
            Contender("pakfs without the prefetch", f"{url}/{pak.name}", "prefetch"),
        ]
        for contender in run.each(contenders, None):
            with contender.mounted(run.data) as point:
                run.time("dependencies", contender, line, point)
                shell(f"cmp <({line}) <(cd '{tree}' && {line})", point)


GROUPS: dict[str, Callable[[Run], None]] = {
    group.__name__: group for group in [stored, cold, deflated, extract, large, many, idle, http, dependencies]
}
