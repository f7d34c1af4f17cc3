"""Prints the medians, their spread and their ratios to the targets, and draws the chart."""

import textwrap
from pathlib import Path
from statistics import median
from typing import NamedTuple

from .contenders import PEERS

Results = dict[str, dict[str, list[float]]]

TITLES = {
    "list": "20,000 stored files: ls -lR",
    "read": "then read them all",
    "read again": "read them all again",
    "tenth": "a random tenth, fresh mount",
    "cold": "read them all, cold page cache",
    "deflated": "the same files deflated: read all",
    "extract": "extract them",
    "large": "1 GiB member: first read",
    "random 1": "4 KiB random reads, 1 reader",
    "random 8": "4 KiB random reads, 8 readers",
    "mount": "500,000 files: until usable",
    "memory": "private memory, bytes an entry",
    "idle": "processor time in 10 idle seconds",
    "http": "HTTP: 200 MiB in sequence",
    "dependencies": "HTTP: an asset and 200 dependencies",
}


class Target(NamedTuple):
    work: str
    # A contender, "best peer", or nothing for a figure that stands alone.
    baseline: str
    at_most: float
    subject: str = "pakfs"


TARGETS = [
    Target("list", "folder", 1.3),
    Target("read", "folder", 1.4),
    Target("read", "best peer", 0.5),
    Target("read again", "folder", 1.15),
    Target("tenth", "best peer", 1),
    Target("tenth", "pakfs without reading ahead", 1),
    Target("cold", "best peer", 1),
    Target("deflated", "best peer", 0.4),
    Target("extract", "unzip", 0.5),
    Target("large", "best peer", 0.55),
    Target("random 1", "best peer", 1),
    Target("random 8", "best peer", 1),
    Target("mount", "fuse-zip", 0.06),
    Target("mount", "fuse-zip", 0.06, "pakfs on Unreal"),
    Target("mount", "pakfs", 12, "pakfs at 5 million"),
    Target("memory", "", 100),
    Target("memory", "", 100, "pakfs on Unreal"),
    # Ten times the entries in twelve times the memory.
    Target("memory", "pakfs", 1.2, "pakfs at 5 million"),
    Target("idle", "", 0),
    Target("http", "curl", 1.3),
    Target("dependencies", "pakfs without the prefetch", 0.25),
]


def print_tables(results: Results) -> None:
    print("| Work | Contender | Median | Range |\n|---|---|--:|--:|")
    for work, title in TITLES.items():
        for row, (name, values) in enumerate(sorted(results.get(work, {}).items(), key=lambda item: median(item[1]))):
            print(
                f"| {'' if row else title} | {name} | {median(values):,.0f} | {min(values):,.0f}–{max(values):,.0f} |"
            )

    print("\n| Work | Against | Result | Target | Met |\n|---|---|--:|--:|---|")
    for work, baseline, at_most, subject in TARGETS:
        medians = {"": 1.0} | {name: median(values) for name, values in results.get(work, {}).items()}
        if baseline == "best peer" and (peers := [peer for peer in PEERS if peer in medians]):
            baseline = min(peers, key=medians.__getitem__)
        if subject in medians and baseline in medians:
            ratio = medians[subject] / medians[baseline]
            title = TITLES[work] + subject.removeprefix("pakfs")
            print(f"| {title} | {baseline} | {ratio:.3g} | {at_most} | {'yes' if ratio <= at_most else '**no**'} |")


def draw_chart(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    works = [work for work in TITLES if work in results and work not in ["memory", "idle", "random 8"]]
    rows = (len(works) + 2) // 3
    figure = Figure(figsize=(12, 2 * rows), layout="constrained")
    for place, work in enumerate(works, 1):
        times = {name: median(values) for name, values in results[work].items() if "million" not in name}
        names = sorted(times, key=times.__getitem__, reverse=True)
        axes = figure.add_subplot(rows, 3, place)
        labels = [name.replace("pakfs without", "without") for name in names]
        bars = axes.barh(
            labels,
            [times[name] for name in names],
            color=["#1f6fb2" if name == "pakfs" else "#b8bec4" for name in names],
        )
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
        axes.set_title(textwrap.fill(TITLES[work], 28), fontsize=10, fontweight="bold")
        axes.set_xlim(0, 1.25 * max(times.values()))
        axes.set_xticks([])
        axes.tick_params(length=0)
        axes.set_frame_on(False)
    figure.suptitle("Median time in milliseconds; shorter is better")
    figure.savefig(path, dpi=80)
