#!/usr/bin/env python3
"""Draws a marchkit_bench run against the peers' times as an SVG chart."""

import argparse
import csv
import json
import math
from dataclasses import dataclass
from pathlib import Path

LEFT, PLOT, ROW, TOP = 230, 520, 24, 40
DECADES = 4


@dataclass
class Row:
    name: str
    peer: str
    peer_us: float
    our_us: float
    floor_us: float


def read_results(run: Path) -> dict[str, dict[str, float]]:
    results = json.loads(run.read_text())["benchmarks"]
    return {r["name"].split("/iterations")[0]: r for r in results if not r.get("error_occurred")}


def read_rows(run: Path) -> list[Row]:
    ours = read_results(run)
    with Path(__file__).with_name("peers.tsv").open() as table:
        peers = list(csv.DictReader(table, delimiter="\t"))
    absent = [peer["benchmark"] for peer in peers if peer["benchmark"] not in ours]
    if absent:
        raise SystemExit(f"{run} has no result for: {', '.join(absent)}")
    return [
        Row(
            peer["benchmark"],
            peer["peer"],
            float(peer["peer_us"]),
            ours[peer["benchmark"]]["real_time"],
            ours[peer["benchmark"]]["floor_us"],
        )
        for peer in peers
    ]


def x_of(microseconds: float) -> float:
    return LEFT + PLOT * max(math.log10(microseconds), 0.0) / DECADES


def text(x: float, y: float, content: str, anchor: str = "start", color: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{color}">{content}</text>'


def svg(rows: list[Row]) -> str:
    bottom = TOP + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + PLOT + 60}" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(LEFT, 22, "● marchkit", color="#1769aa"),
        text(LEFT + 90, 22, "● fastest peer", color="#c55a11"),
        text(LEFT + 200, 22, "| memory floor"),
    ]
    for decade in range(DECADES + 1):
        x = x_of(10**decade)
        parts.append(f'<path d="M{x:.0f} {TOP}V{bottom}" stroke="#ddd"/>')
        parts.append(text(x, bottom + 18, f"{10**decade:,} µs", "middle"))
    for i, row in enumerate(rows):
        y, ours, theirs = TOP + ROW * (i + 0.5), x_of(row.our_us), x_of(row.peer_us)
        parts += [
            text(LEFT - 10, y + 4, row.name, "end"),
            f'<path d="M{ours:.0f} {y:.0f}H{theirs:.0f}" stroke="#aaa"/>',
            f'<path d="M{x_of(row.floor_us):.0f} {y - 7:.0f}v14" stroke="#222"/>',
            f'<circle cx="{theirs:.0f}" cy="{y:.0f}" r="5" fill="#c55a11"/>',
            f'<circle cx="{ours:.0f}" cy="{y:.0f}" r="5" fill="#1769aa"/>',
            text(max(ours, theirs) + 10, y + 4, f"{row.peer_us / row.our_us:.1f}×"),
        ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the file written by --benchmark_out")
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    rows = read_rows(arguments.run)
    arguments.chart.write_text(svg(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
