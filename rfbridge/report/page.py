"""Fill the template with what every result has, and with the content of the module named after its kind."""

from __future__ import annotations

import importlib
import importlib.util
import io
import json
import re
import threading
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style
import pandas as pd
from markupsafe import Markup
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine

from rfbridge import plots
from rfbridge.analyses.base import Result
from rfbridge.plots.graph import write_network
from rfbridge.plots.style import GREY, INK, named_rows
from rfbridge.report.methods import data_sentence, design_sentences
from rfbridge.report.parts import PANEL, SMALL, Chart, Content, Section, Table, columns_of, numbered
from rfbridge.report.shared import direction_meaning
from rfbridge.text import counted

_LOOK: dict[str, Any] = {
    "svg.fonttype": "none",  # text stays text, in the reader's own fonts
    "font.sans-serif": ["DejaVu Sans", "Verdana"],  # of about the same widths
    "font.size": 9,
    "axes.edgecolor": GREY,
    "axes.titley": 1.0,
    **dict.fromkeys(["xtick.color", "ytick.color"], GREY),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize"], 8),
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
        try:
            with _one_at_a_time, matplotlib.style.context(["default", _LOOK, {"svg.hashsalt": str(self._count)}]):
                return self._svg(chart)
        except Exception as error:
            self.failures.append(f"{chart.title} ({type(error).__name__}: {error})")
            return Markup('<p class="failed">This figure could not be drawn: {}</p>').format(error)

    def _svg(self, chart: Chart) -> Markup:
        figure = Figure(chart.size, dpi=72)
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


_FIRST_ROWS = 20
_SEARCHABLE_MEMBERS = 200_000
_REASONS_A_KIND = 20
_NAMES_A_REASON = 200
_NOUNS = {"sample": "sample", "set": "gene set", "gene": "gene row"}

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "assets"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.tests["chart"] = lambda block: isinstance(block, Chart)
_templates.globals.update(zip=zip, PANEL=PANEL, FIRST_ROWS=_FIRST_ROWS)


def render(result: Result, content: Content) -> str:
    linked = [section.pathway for section in content.sections if section.pathway is not None]
    anchors = {name: f"pathway-{place}" for place, name in enumerate(linked, 1)}
    paint = Painter(anchors)
    verdict, *findings = result.findings() or [""]
    headline, *detail = re.split(r"(?<=\.) (?=[A-Z])", verdict, maxsplit=1)
    page = _templates.get_template("page.html").render(
        result=result,
        content=content,
        headline=headline,
        findings=[*detail, *findings],
        tiles=_tiles(result),
        pathways=_pathway_table(result, content),
        anchors=anchors,
        paint=paint,
        data=_data_section(result),
        left_out=_left_out(result.skipped),
        methods=" ".join([data_sentence(result), *design_sentences(result.study), *content.methods]),
        settings={
            name: json.dumps(value, ensure_ascii=False, default=str) for name, value in result.settings.record().items()
        },
    )
    paint.warn()
    return page


def _data_section(result: Result) -> Section | None:
    if (overview := result.study.overview) is None:
        return None
    charts = [Chart("Samples by outcome", "Before any adjustment.", partial(plots.pca, result), SMALL)]
    if overview.batch is not None:
        caption = "Batches that lie apart differ in expression."
        charts.append(Chart(f"Samples by {overview.batch}", caption, partial(plots.pca, result, by="batch"), SMALL))
    if "depth" in overview.samples:
        charts.append(Chart("Sequencing depth", "Before normalising.", partial(plots.sequencing_depth, result), SMALL))
    return Section("A look at the data", charts, overview.describe())


def _tiles(result: Result) -> list[tuple[str, str]]:
    study = result.study
    samples, genes = study.expression.shape
    return [
        (counted(samples, "sample"), study.y.describe()),
        (counted(genes, "gene"), "analysed"),
        (counted(len(study.gene_sets), "gene set"), f"{(result.skipped['kind'] == 'set').sum():,} left out"),
    ]


def _pathway_table(result: Result, content: Content) -> Table:
    sets, table = result.study.gene_sets, result.pathways
    if len(table) == 1:
        return Table("", "", columns_of(table, content.meanings))
    columns = columns_of(numbered(table), {"direction": direction_meaning(result.study.y), **content.meanings})
    caption = "Click a heading to sort. Every digit is in pathways.tsv."
    if sum(len(sets.get(name, ())) for name in table["pathway"]) > _SEARCHABLE_MEMBERS:
        return Table("", caption, columns, browsable=True)
    members = [" ".join(sets.get(name, ())) for name in table["pathway"]]
    caption = f"Type a gene's whole name to find the sets that hold it. {caption}"
    return Table("", caption, columns, browsable=True, keywords=members)


def _left_out(skipped: pd.DataFrame) -> list[tuple[str, list[str], int]]:
    """For each common reason: a heading, the first names, and how many more there are.

    Samples are only counted. The page is sent to others, and a reason can say something private about a person.
    """
    groups = []
    for kind, noun in _NOUNS.items():
        rows = skipped[skipped["kind"] == kind]
        common = rows["reason"].value_counts().index[:_REASONS_A_KIND]
        parts = [(reason, rows.loc[rows["reason"] == reason, "name"]) for reason in common]
        for reason, names in [*parts, ("other reasons", rows.loc[~rows["reason"].isin(common), "name"])]:
            if len(names):
                shown = [] if kind == "sample" else list(names.head(_NAMES_A_REASON))
                groups.append((f"{counted(len(names), noun)}: {reason}", shown, len(names) - len(shown)))
    return groups


def write_report(result: Result, folder: Path) -> None:
    """Write ``report.html`` into a folder, and ``network.graphml`` for a ranking or a hunt."""
    if (content := _content(result)).network:
        write_network(result, folder / "network.graphml")
    (folder / "report.html").write_text(render(result, content), encoding="utf-8", newline="\n", errors="replace")


def _content(result: Result) -> Content:
    module = f"{__package__}.{result.kind}"
    return importlib.import_module(module).content(result) if importlib.util.find_spec(module) else Content()
