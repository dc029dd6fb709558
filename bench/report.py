"""Prints results as Markdown tables."""

import sys
from collections.abc import Iterable, Sequence


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def figure(value: float) -> str:
    """Three significant digits are more than two runs agree on."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def at_least(value: float, target: float) -> str:
    return f"{figure(value)} ({'meets' if value >= target else 'MISSES'} {figure(target)})"


def at_most(value: float, target: float) -> str:
    return f"{figure(value)} ({'meets' if value <= target else 'MISSES'} {figure(target)})"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")
    for row in rows:
        cells = (cell if isinstance(cell, str) else figure(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
