"""Draw a page's charts as SVG."""

from __future__ import annotations

import io
import re
import threading
import warnings
from collections.abc import Mapping
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine

from rfbridge.plots.style import GREY, INK, named_rows
from rfbridge.report.parts import PANEL, Chart

_WIDEST = 4.4  # inches: on a phone, the smallest text of such a figure is still 9 pixels high
_LOOK: dict[str, Any] = {
    "svg.fonttype": "none",  # text stays text, in the reader's own fonts
    "font.sans-serif": ["DejaVu Sans", "Verdana"],  # of about the same widths
    "axes.edgecolor": GREY,
    "axes.titley": 1.0,
    **dict.fromkeys(["xtick.color", "ytick.color"], GREY),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize"], "small"),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_UNWANTED = re.compile(r'(?<=<g) id="[^"]*"| target="_blank"(?=>)')  # ids that would repeat, and links to new tabs
_BETWEEN_TAGS = re.compile(r"\s*\n\s*")
_one_at_a_time = threading.Lock()  # matplotlib's settings are the whole process's


class Painter:
    """Draws the charts of one page. Rows named after one of ``anchors`` become links."""

    def __init__(self, anchors: Mapping[str, str]) -> None:
        self._anchors = anchors
        self._count = 0
        self.failures: list[str] = []

    def __call__(self, chart: Chart) -> Markup:
        self._count += 1
        own = {"svg.hashsalt": str(self._count), "font.size": 9 if chart.size == PANEL else 10}
        try:
            with _one_at_a_time, matplotlib.style.context(["default", _LOOK, own]):
                return self._svg(chart)
        except Exception as error:
            self.failures.append(f"{chart.title} ({type(error).__name__}: {error})")
            return Markup('<p class="failed">This figure could not be drawn: {}</p>').format(error)

    def _svg(self, chart: Chart) -> Markup:
        figure = Figure((min(chart.size[0], _WIDEST), chart.size[1]), dpi=72)
        ax = chart.draw(ax=figure.add_subplot())
        ax.set_title("")  # the page has headings
        for text, name in named_rows(ax):
            if name in self._anchors:
                text.set_url(f"#{self._anchors[name]}")
        out, canvas = io.StringIO(), FigureCanvasSVG(figure)
        if legend := ax.get_legend():  # the key to many classes must not squeeze out the plot
            figure.set_figheight(chart.size[1] + max(legend.get_window_extent().height / 72 - 0.35, 0))
        TightLayoutEngine(pad=0.4).execute(figure)  # once: a figure that keeps an engine is drawn twice
        canvas.print_figure(out, format="svg", dpi=150, metadata=_NO_METADATA)
        svg = out.getvalue()
        return Markup(_BETWEEN_TAGS.sub(" ", _UNWANTED.sub("", svg[svg.index("<svg") :])))

    def warn(self) -> None:
        if self.failures:
            warnings.warn(
                f"The report lacks {len(self.failures)} of its {self._count} figures, first {self.failures[0]}.",
                stacklevel=3,
            )
