"""Every figure and every target for whoever tunes pakfs, and one table for the manual."""

from pathlib import Path

from .contenders import EARLIER
from .results import Figure, Results
from .works import BEST_PEER, TARGETS, WORKS, Target

TABLE_START = "<!-- scripts/bench --publish writes this table. -->\n"
TABLE_END = "<!-- End of the table. -->\n"
# The first has a column of its own, and the others matter only to whoever tunes pakfs.
NOT_COMPARED = ["folder", EARLIER, "allowance"]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}"


def amount(figure: Figure | None, unit: str) -> str:
    if figure is None:
        return ""
    return f"{'over ' if figure.is_cut_off else ''}{number(figure.median)} {unit}"


def print_figures(results: Results) -> None:
    print("| Work | Contender | Median | Range | Rounds |\n|---|---|--:|--:|--:|")
    for key, work in WORKS.items():
        title = work.title
        for name, figure in sorted(results.figures.get(key, {}).items(), key=lambda item: item[1].median):
            spread = f"{number(min(figure.values))} to {number(max(figure.values))}"
            print(f"| {title} | {name} | {amount(figure, work.unit)} | {spread} | {len(figure.values)} |")
            title = ""


def judge(results: Results, target: Target) -> tuple[str, str, str]:
    """The baseline's name, the ratio to it, and whether that meets the target."""
    name = target.baseline
    if name == BEST_PEER:
        name = results.best_peer(target.work) or BEST_PEER
    subject = results.get(target.work, target.subject)
    baseline = results.get(target.baseline_work or target.work, name) if name else Figure([1])
    name = target.baseline_work or name
    if subject is None or baseline is None:
        return name, "", "not measured"
    if subject.is_cut_off:
        return name, "cut off", "**no**"
    ratio = subject.median / baseline.median
    bound = "under " if baseline.is_cut_off else ""
    return name, f"{bound}{ratio:.3g}", "yes" if ratio <= target.at_most else "**no**"


def print_targets(results: Results) -> None:
    print("\n| Work | Subject | Against | Result | Target | Met |\n|---|---|---|--:|--:|---|")
    for target in TARGETS:
        if target.work in results.figures:
            baseline, ratio, verdict = judge(results, target)
            print(f"| {target.work} | {target.subject} | {baseline} | {ratio} | {target.at_most} | {verdict} |")


def comparison(results: Results, work: str) -> tuple[Figure | None, str]:
    """The best peer's figure and name, or else those of what the work's target is set against."""
    if peer := results.best_peer(work):
        return results.get(work, peer), peer
    for target in TARGETS:
        figure = results.get(target.baseline_work or work, target.baseline)
        if figure and (target.work, target.subject) == (work, "pakfs") and target.baseline not in NOT_COMPARED:
            return figure, WORKS[target.baseline_work].title if target.baseline == "pakfs" else target.baseline
    return None, ""


def publish(results: Results, page: Path) -> None:
    """Replaces the table in `page`."""
    rows = ["| Work | pakfs | A real folder | Compared with | Which is |", "|---|--:|--:|--:|---|"]
    for key, work in WORKS.items():
        if work.is_published and results.get(key, "pakfs"):
            other, name = comparison(results, key)
            figures = [results.get(key, "pakfs"), results.get(key, "folder"), other]
            cells = [amount(figure, work.unit) for figure in figures]
            rows.append(f"| {work.title} | {' | '.join(cells)} | {name} |")
    before, _ = page.read_text().split(TABLE_START)
    _, after = page.read_text().split(TABLE_END)
    page.write_text(before + TABLE_START + "\n" + "\n".join(rows) + "\n\n" + TABLE_END + after)
