#!/usr/bin/env python3
"""Draws clkit's speed against the fastest other library, from the JSON of compare.py and files.py."""

import argparse
import json
import re
import sys
from html import escape
from math import ceil, floor, log2
from pathlib import Path

from targets import PEER_TITLES

WIDTH, LEFT, RIGHT, LINE = 820, 200, 190, 18  # in pixels; the bars lie between the margins

# The chart brings its own ground, so it reads on any page. Blue and orange differ to every eye.
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.ground { fill: #fff } .grid { stroke: #d8dee4 } .one { stroke: #1f2328; stroke-width: 1.5 }
.title { font-size: 14px; font-weight: 600 } .faint { fill: #59636e } .win { fill: #0969da } .loss { fill: #c2480a }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .ground { fill: #0d1117 } .grid { stroke: #30363d } .one { stroke: #e6edf3 }
  .faint { fill: #9198a1 } .win { fill: #4493f8 } .loss { fill: #f0883e }
}
"""


def label(name):
    """Returns a row's name without the kind of picture, so that a median on noise and on a photo share a bar."""
    return re.sub(r"/(noise|photo|alpha)$" if name.startswith("median/") else r"/noise$", "", name).replace("/", " ")


def read(paths):
    """Returns, by device and label, the ratio that is worst for clkit."""
    panels = {}
    for path in paths:
        figures = json.loads(path.read_text())
        bars = panels.setdefault(figures["device"]["name"], {})
        for ratio in figures["ratios"]:
            if ratio["peer"] in PEER_TITLES and ratio["ratio"]:
                name = label(ratio["name"])
                bars[name] = min(bars.get(name, ratio), ratio, key=lambda one: one["ratio"])
    return {device: bars for device, bars in panels.items() if bars}


def text(x, y, words, anchor="start", style=""):
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" class="{style}">{escape(words)}</text>'


def axis(place, powers, top, bottom):
    for power in powers:
        x = place(2.0**power)
        yield f'<line x1="{x:.1f}" x2="{x:.1f}" y1="{top}" y2="{bottom}" class="{"grid" if power else "one"}"/>'
        yield text(x, top - 5, f"{2**power}×" if power >= 0 else f"1/{2**-power}", "middle", "faint")


def bar(place, y, name, entry):
    ratio = entry["ratio"]
    (start, end), style = sorted((place(1), place(ratio))), "win" if ratio >= 1 else "loss"
    figure = f"{ratio:.{2 if ratio < 2 else 1 if ratio < 10 else 0}f}×"
    yield text(LEFT - 14, y + 13, name, "end")
    yield f'<rect x="{start:.1f}" y="{y + 3}" width="{max(end - start, 1):.1f}" height="{LINE - 6}" class="{style}"/>'
    yield text(WIDTH - RIGHT + 52, y + 13, figure, "end", style)
    yield text(WIDTH - RIGHT + 60, y + 13, PEER_TITLES[entry["peer"]] + " *" * bool(entry.get("missing")), style="faint")


def draw(panels):
    entries = [entry for bars in panels.values() for entry in bars.values()]
    logs = [log2(entry["ratio"]) for entry in entries]
    low, high = floor(min(*logs, -1)), ceil(max(*logs, 1))

    def place(ratio):
        return LEFT + (log2(ratio) - low) / (high - low) * (WIDTH - LEFT - RIGHT)

    caption = "clkit's speed as a multiple of the fastest other library's. Left of the line, clkit is slower."
    parts, y = [text(16, 24, caption)], 28
    for device, bars in panels.items():
        parts.append(text(16, y + 26, device, style="title"))
        y += 52
        parts += axis(place, range(low, high + 1), y, y + LINE * len(bars))
        for name, entry in bars.items():
            parts += bar(place, y, name, entry)
            y += LINE
    if any(entry.get("missing") for entry in entries):
        y += 24
        parts.append(text(16, y, "* Another peer, or a faster form of this one, gave no checked time.", style="faint"))
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + 16}" width="{WIDTH}" height="{y + 16}" role="img">',
        f"<title>{caption}</title>", f"<style>{STYLE}</style>", '<rect width="100%" height="100%" rx="6" class="ground"/>',
        *parts, "</svg>\n"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", metavar="JSON", type=Path, nargs="+", help="those for one device share a panel")
    parser.add_argument("--out", metavar="FILE", type=Path, default=Path(__file__).resolve().parent.parent / "docs/reference/performance.svg",
                        help="default: docs/reference/performance.svg")
    arguments = parser.parse_args()
    try:
        panels = read(arguments.files)
        if not panels:
            sys.exit("chart.py: these files hold no ratio against another library")
        arguments.out.write_text(draw(panels), encoding="utf-8")
    except OSError as error:
        sys.exit(f"chart.py: {error}")
    except (KeyError, TypeError, ValueError) as error:
        sys.exit(f"chart.py: a file is not the JSON of compare.py or files.py ({error!r})")


if __name__ == "__main__":
    main()
