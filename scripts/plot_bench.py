#!/usr/bin/python3
"""Draws the plot of docs/internals/performance.md, as SVG, from what `fovea-bench --json` wrote.

scripts/plot_bench.py bench.json --backend cuda --filter 3840x2160 > docs/internals/performance.svg
"""

import argparse
import json
import math
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

Row = dict[str, Any]

WIDTH = 900
PLOT_LEFT = 350
PLOT_RIGHT = 810
PLOT_TOP = 64
ROW_HEIGHT = 24
MARGIN = 16
INK = "#1f2328"
FAINT = "#d1d9e0"


@dataclass(frozen=True)
class Series:
    key: str
    label: str
    shape: str  # About the origin.


# The last is drawn on top. Shapes differ, so that colour is not needed to tell them apart.
SERIES = (
    Series("floor_us", "floor", f'<path d="M0 -8V8" stroke="{INK}" stroke-width="2"/>'),
    Series("peer_us", "fastest peer", '<path d="M-5 -5h10v10h-10z" fill="#d9730d"/>'),
    Series("ours_us", "Fovea", '<circle r="5" fill="#0969da"/>'),
)


@dataclass(frozen=True)
class LogAxis:
    first_power: int
    last_power: int

    def x(self, time_us: float) -> float:
        share = (math.log10(time_us) - self.first_power) / (self.last_power - self.first_power)
        return round(PLOT_LEFT + share * (PLOT_RIGHT - PLOT_LEFT), 1)


def times_of(row: Row) -> list[float]:
    return [row[series.key] for series in SERIES if row.get(series.key)]


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}">{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, width: int = 1) -> str:
    return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{FAINT}" stroke-width="{width}"/>'


def mark(series: Series, x: float, y: float) -> str:
    return f'<g transform="translate({x} {y})">{series.shape}</g>'


def draw_heading(rows: list[Row]) -> list[str]:
    devices = ", ".join(dict.fromkeys(f"{row['device']} ({row['backend']})" for row in rows))
    y = PLOT_TOP - ROW_HEIGHT
    parts = [text(MARGIN, MARGIN, f"{devices}: median time, shorter is better")]
    for place, series in enumerate(reversed(SERIES)):
        x = PLOT_LEFT + place * (PLOT_RIGHT - PLOT_LEFT) // len(SERIES)
        parts += [mark(series, x, y), text(x + 12, y, series.label)]
    return parts + [text(WIDTH - MARGIN, y, "speed-up", "end")]


def draw_axis(axis: LogAxis, bottom: int) -> list[str]:
    parts = []
    for power in range(axis.first_power, axis.last_power + 1):
        x = axis.x(10**power)
        label = f"{10**power:,} µs"
        parts += [line(x, PLOT_TOP - 8, x, bottom), text(x, bottom + 12, label, "middle")]
    return parts


def draw_row(row: Row, axis: LogAxis, y: int) -> list[str]:
    times = times_of(row)
    parts = [text(PLOT_LEFT - MARGIN, y, row["name"], "end")]
    parts.append(line(axis.x(min(times)), y, axis.x(max(times)), y, width=3))
    parts += [mark(one, axis.x(row[one.key]), y) for one in SERIES if row.get(one.key)]
    if row.get("peer_us"):
        parts.append(text(WIDTH - MARGIN, y, f"{row['peer_us'] / row['ours_us']:.1f}×", "end"))
    return parts


def draw(rows: list[Row]) -> str:
    powers = [math.log10(time_us) for row in rows for time_us in times_of(row)]
    axis = LogAxis(math.floor(min(powers)), math.floor(max(powers)) + 1)
    bottom = PLOT_TOP + len(rows) * ROW_HEIGHT
    height = bottom + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
        f'width="{WIDTH}" font-family="sans-serif" font-size="13" fill="{INK}">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        *draw_heading(rows),
        *draw_axis(axis, bottom),
    ]
    for index, row in enumerate(rows):
        parts += draw_row(row, axis, PLOT_TOP + index * ROW_HEIGHT + ROW_HEIGHT // 2)
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("json", type=Path, help="the file that fovea-bench wrote")
    parser.add_argument("--backend", help="cuda, opencl or cpu; by default, the first row's")
    parser.add_argument(
        "--filter", action="append", help="only the cases whose names hold one of these texts"
    )
    options = parser.parse_args()
    try:
        every_row = json.loads(options.json.read_text(encoding="utf-8"))
        rows = [
            row
            for row in every_row
            if row["backend"] == (options.backend or every_row[0]["backend"])
            and any(words in row["name"] for words in options.filter or [""])
            and row["ours_us"] > 0
        ]
    except (OSError, ValueError, LookupError, TypeError) as error:
        parser.error(f"{options.json} does not hold the rows of fovea-bench --json: {error}")
    if not rows:
        parser.error("--backend and --filter leave no row")
    sys.stdout.buffer.write(draw(rows).encode())


if __name__ == "__main__":
    main()
