#!/usr/bin/env python3
"""Writes the times of marchkit_bench's runs into the tables of the performance page and the README.

In a table headed "Row", a cell holds the time of the benchmark ROW/COLUMN, or nothing if there is none.
"""

import argparse
import re
from pathlib import Path

from chart import Row, read_results, read_rows

ROOT = Path(__file__).resolve().parents[1]

HEADLINES = {
    "march/lego-batch": "Marching a training batch",
    "march/fox-batch": "The same, through a cascade",
    "march/fox-contracted": "The same, contracted",
    "march/lego-frame": "Marching an 800×800 frame",
    "march_cells/lego-frame": "Listing its rays' cells",
    "first_hit/lego-frame": "Finding their first hits",
    "composite_forward/lego-frame": "Compositing the frame",
    "composite_backward/lego-frame": "Its backward pass",
    "render/lego-frame": "Rendering it in one call",
}


def rounded(microseconds: float) -> str:
    return f"{microseconds:.1f}" if microseconds < 100 else f"{microseconds:,.0f}"


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")[1:-1]]


def peer_line(row: Row) -> list[str]:
    ours, ratio = f"**{rounded(row.our_us)}**", f"{row.peer_us / row.our_us:.1f}×"
    return [row.name, ours, f"{row.floor_us:.0f}", f"{row.peer_us:,g}", row.peer, ratio]


def headline(row: Row) -> list[str]:
    theirs = f"{row.peer_us:,g} µs, {row.peer}"
    return [HEADLINES[row.name], f"**{row.our_us:.0f} µs**", theirs, f"{row.peer_us / row.our_us:.0f}×"]


def timed_line(name: str, columns: list[str], times: dict[str, float]) -> list[str]:
    found = [times.get(f"{name}/{column}") for column in columns]
    if not any(found):
        raise SystemExit(f"the runs have no result for {name} in any of: {', '.join(columns)}")
    return [name, *("" if time is None else rounded(time) for time in found)]


def refreshed(table: str, peers: dict[str, Row], times: dict[str, float]) -> str:
    head, rule, *body = table.splitlines()
    kind, *columns = cells_of(head)
    if kind == "Benchmark":
        lines = [peer_line(row) for row in peers.values()]
    elif kind == "On an H100":
        lines = [headline(peers[name]) for name in HEADLINES]
    elif kind == "Row":
        lines = [timed_line(cells_of(line)[0], columns, times) for line in body]
    else:
        return table
    return "\n".join([head, rule, *(f"| {' | '.join(line)} |" for line in lines), ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the --benchmark_out file of a run with --workloads")
    parser.add_argument("procedural_run", type=Path, help="that of a run without")
    arguments = parser.parse_args()
    peers = {row.name: row for row in read_rows(arguments.run)}
    results = read_results(arguments.procedural_run) | read_results(arguments.run)
    times = {name: result["real_time"] for name, result in results.items()}
    for page in (ROOT / "docs/performance.md", ROOT / "README.md"):
        text = page.read_text(encoding="utf-8")
        text = re.sub(r"(?m)(^\|.*\n)+", lambda table: refreshed(table[0], peers, times), text)
        page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
