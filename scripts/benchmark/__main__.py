"""Runs the groups that were asked for, and reports."""

import argparse
import sys
from pathlib import Path

from .data import Data
from .groups import GROUPS, Run
from .report import draw_chart, print_tables

parser = argparse.ArgumentParser(prog="scripts/bench")
parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; all by default")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--without-peers", action="store_true", help="a quick run, for tuning")
parser.add_argument("--chart", type=Path, help="where to draw the chart; by default beside the data")
parser.add_argument("--data", type=Path, required=True, help=argparse.SUPPRESS)
arguments = parser.parse_args()
if unknown := set(arguments.groups) - set(GROUPS):
    parser.error(f"no such group: {', '.join(sorted(unknown))}")

run = Run(Data(arguments.data), arguments.rounds, not arguments.without_peers)
try:
    for name in arguments.groups or GROUPS:
        print(name, file=sys.stderr)
        GROUPS[name](run)
finally:
    # What was measured before a failure took minutes.
    print_tables(run.results)
if set(run.results) - {"idle"}:
    draw_chart(run.results, arguments.chart or arguments.data / "chart.png")
