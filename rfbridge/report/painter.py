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
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.transforms import ScaledTranslation

from rfbridge.plots.style import GREY, INK, named_rows
from rfbridge.report.parts import PANEL, Chart

_WIDEST = 4.4  # inches: on a phone, the smallest text of such a figure is still 9 pixels high
_MARGIN = 5  # points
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


def _pin_labels(ax: Axes) -> None:
    """Keep the axes' labels as far from them as they now are, so that drawing need not measure the ticks again."""
    inches = ax.figure.dpi_scale_trans
    below, beside = ax.xaxis.label.get_position()[1] - ax.bbox.y0, ax.yaxis.label.get_position()[0] - ax.bbox.x0
    ax.xaxis.set_label_coords(0.5, 0, ax.transAxes + ScaledTranslation(0, below / 72, inches))
    ax.yaxis.set_label_coords(0, 0.5, ax.transAxes + ScaledTranslation(beside / 72, 0, inches))


class Painter:
    """Draws the charts of one page. Rows named after one of ``anchors`` become links."""

    def __init__(self, anchors: Mapping[str, str]) -> None:
        self._anchors = anchors
        self._count = 0
        self._ruler = RendererSVG(1, 1, io.StringIO())  # remembers the size of each text, from figure to figure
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
        self._fit(figure, ax)
        canvas.print_figure(out, format="svg", dpi=150, metadata=_NO_METADATA)
        svg = out.getvalue()
        return Markup(_BETWEEN_TAGS.sub(" ", _UNWANTED.sub("", svg[svg.index("<svg") :])))

    def _fit(self, figure: Figure, ax: Axes) -> None:
        """Leave room for the labels. Measuring them once is most of what matplotlib's own layout does twice."""
        if legend := ax.get_legend():  # the key to many classes must not squeeze out the plot
            extra = max(legend.get_window_extent(self._ruler).height / 72 - 0.35, 0)
            figure.set_figheight(figure.get_figheight() + extra)
        if len(figure.axes) > 1:  # a colour bar
            TightLayoutEngine(pad=0.4).execute(figure)
            return
        ax.spines[:].set_in_layout(False)  # they lie within the ticks, which each would measure again
        whole = ax.get_tightbbox(self._ruler, for_layout_only=True) or ax.bbox
        left, bottom = (ax.bbox.p0 - whole.p0 + _MARGIN) / figure.bbox.size
        right, top = (whole.p1 - ax.bbox.p1 + _MARGIN) / figure.bbox.size
        _pin_labels(ax)
        figure.subplots_adjust(min(left, 0.6), min(bottom, 0.45), 1 - min(right, 0.3), 1 - min(top, 0.5))

    def warn(self) -> None:
        if self.failures:
            warnings.warn(
                f"The report lacks {len(self.failures)} of its {self._count} figures, first {self.failures[0]}.",
                stacklevel=3,
            )
