"""Prints speed.svg, the README's chart, from the first table of performance.md."""

import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

WIDTH = 880
ROW = 34
PLOT_LEFT = 370
PLOT_RIGHT = 760
TICKS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
COLOURS = {"H100": "#2f7d32", "Xeon": "#1f65b7"}
INK = "#1f2328"
FAINT = "#636c76"


@dataclass(frozen=True)
class Headline:
    machine: str
    case: str
    baseline: str
    ratios: list[str]  # One, or the ends of a range.


def read_headlines(page: str) -> list[Headline]:
    table = next(block for block in page.split("\n\n") if block.startswith("|"))
    headlines = []
    for row in table.splitlines()[2:]:
        plain = re.sub(r"\]\(.*?\)|[\[`]", "", row)
        machine, case, baseline, _, measured = (cell.strip() for cell in plain.split("|")[1:-1])
        ratios = re.findall(r"([\d.]+)x", measured.partition(";")[0])
        headlines.append(Headline(machine, case, baseline, ratios))
    return headlines


def draw(parent: Element, tag: str, text: str | None = None, **attributes: object) -> None:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    SubElement(parent, tag, named).text = text


def place(ratio: float) -> int:
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(PLOT_LEFT + share * (PLOT_RIGHT - PLOT_LEFT))


def draw_axis(svg: Element, bottom: int) -> None:
    for tick in TICKS:
        x = place(tick)
        stroke = INK if tick == 1 else "#d8dee4"
        draw(svg, "line", x1=x, x2=x, y1=60, y2=bottom, stroke=stroke)
        draw(svg, "text", f"{tick}x", x=x, y=bottom + 18, fill=FAINT, text_anchor="middle")


def draw_headline(svg: Element, headline: Headline, y: int) -> None:
    low, high = place(float(headline.ratios[0])), place(float(headline.ratios[-1]))
    colour = COLOURS[headline.machine]
    figure = " to ".join(f"{ratio}x" for ratio in headline.ratios)
    draw(svg, "text", headline.case, x=70, y=y - 2, fill=INK)
    draw(svg, "text", headline.baseline, x=70, y=y + 12, fill=FAINT, font_size=11)
    draw(svg, "rect", x=low - 5, y=y - 5, width=high - low + 10, height=10, rx=5, fill=colour)
    draw(svg, "text", figure, x=WIDTH - 16, y=y + 4, fill=colour, text_anchor="end")


def make_chart(headlines: list[Headline]) -> str:
    bottom = 66 + ROW * len(headlines)
    box = f"0 0 {WIDTH} {bottom + 32}"
    style = "font: 13px sans-serif"
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=box, style=style)
    draw(svg, "rect", width="100%", height="100%", fill="white")
    title = "perfport's speed, as a multiple of each baseline's"
    draw(svg, "text", title, x=16, y=28, fill=INK, font_size=17, font_weight="bold")
    key = "A bar runs from the slowest case to the fastest. Right of the line, perfport is faster."
    draw(svg, "text", key, x=16, y=47, fill=FAINT)
    draw_axis(svg, bottom)
    for row, headline in enumerate(headlines):
        y = 80 + ROW * row
        if row == 0 or headline.machine != headlines[row - 1].machine:
            colour = COLOURS[headline.machine]
            draw(svg, "text", headline.machine, x=16, y=y - 2, fill=colour, font_weight="bold")
        draw_headline(svg, headline, y)
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"


if __name__ == "__main__":
    page = Path(__file__).resolve().parents[1] / "performance.md"
    sys.stdout.write(make_chart(read_headlines(page.read_text(encoding="utf-8"))))
