"""Draws rates as bars, each group scaled to its fastest."""

from collections.abc import Mapping
from html import escape
from pathlib import Path

from bench.report import figure

WIDTH, LEFT, BAR, GAP = 720, 90, 16, 34
COLORS = ["#2563eb", "#94a3b8", "#cbd5e1"]


def draw(file: Path, groups: Mapping[str, Mapping[str, float]]) -> None:
    shapes = []
    y = 0
    for title, rates in groups.items():
        y += GAP
        shapes.append(f'<text x="12" y="{y - 8}" font-weight="bold">{escape(title)}</text>')
        for color, (name, rate) in zip(COLORS, rates.items(), strict=False):
            length = round((WIDTH - LEFT - 80) * rate / max(rates.values()))
            shapes += [
                f'<text x="{LEFT - 8}" y="{y + 11}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{LEFT}" y="{y}" width="{length}" height="{BAR - 2}" fill="{color}"/>',
                f'<text x="{LEFT + length + 6}" y="{y + 11}">{figure(rate)}/s</text>',
            ]
            y += BAR
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 14}"'
        ' font-family="sans-serif" font-size="12" fill="#0f172a">',
        '<rect width="100%" height="100%" fill="white"/>',
        *shapes,
        "</svg>\n",
    ]
    file.write_text("\n".join(lines))
