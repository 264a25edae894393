"""Draws docs/benchmarks.svg from the tables in docs/benchmarks.md. usage: python3 bench/chart.py"""

import math
import re
from collections.abc import Iterator
from html import escape
from itertools import takewhile
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
SECONDS = {"ms": 0.001, "s": 1}
LINE, EVEN_X, DECADE, WIDTH = 18, 360, 170, 860
TICKS = (1, 2, 5, 10, 20, 50, 100, 200)


def cost(cell: str) -> float | None:
    """In seconds, from a time or a rate."""
    if time := re.search(r"([\d.]+) (ms|s)\b", cell):
        return float(time[1]) * SECONDS[time[2]]
    if rate := re.match(r"([\d,]+)( a second)?( \(|$)", cell):
        return 1 / int(rate[1].replace(",", ""))
    return None


def leads(table: str) -> Iterator[tuple[str, float]]:
    """For each row that has a peer, how many times as fast as the fastest of them Serac is."""
    head, _, *rows = ([c.strip() for c in line.split("|")[1:-1]] for line in table.splitlines())
    if head[0] not in ("Job", "Step") or not head[1].endswith("Serac"):
        return
    peers = len(list(takewhile(lambda name: not re.search("Serac|Target", name), head[2:])))
    for title, own, *others in rows:
        costs = [found for cell in others[:peers] if (found := cost(cell))]
        if costs and (serac := cost(own)):
            yield title.replace("`", ""), min(costs) / serac


def place(lead: float) -> int:
    return round(EVEN_X + DECADE * math.log10(lead))


def text(x: int, y: int, words: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(words)}</text>'


def draw(markdown: str) -> str:
    shapes, y = [], 3 * LINE
    for heading, body in re.findall(r"^### (.*)\n((?:(?!#).*\n)*)", markdown, re.MULTILINE):
        tables = re.findall(r"(?:^\|.*\n)+", body, re.MULTILINE)
        rows = [row for table in tables for row in leads(table)]
        if rows:
            y += LINE + 8
            shapes.append(text(8, y, heading, 'font-weight="bold"'))
        for title, lead in rows:
            y += LINE
            left, right = sorted((EVEN_X, place(lead)))
            colour = "#2a6f97" if lead >= 1 else "#c1440e"
            shapes += [
                text(20, y, title),
                f'<rect x="{left}" y="{y - 11}" width="{right - left}" height="13" '
                f'fill="{colour}"/>',
                text(right + 5, y, f"{lead:.{0 if lead >= 10 else 1 if lead >= 1.5 else 2}f}x"),
            ]
    frame = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + LINE}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(8, LINE + 4, "Serac's speed, as a multiple of the fastest peer's", 'font-size="16"'),
    ]
    for tick in TICKS:
        frame.append(f'<path d="M{place(tick)} {3 * LINE + 6}V{y + 6}" stroke="#e4e4e4"/>')
        frame.append(text(place(tick), 3 * LINE, f"{tick}x", 'text-anchor="middle"'))
    return "\n".join([*frame, *shapes, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "benchmarks.svg").write_text(draw((DOCS / "benchmarks.md").read_text()))
