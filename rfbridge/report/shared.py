"""The figures, tables and sentences that several kinds of page share."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from PIL import Image

from rfbridge import plots
from rfbridge.analyses.base import Result
from rfbridge.analyses.groups import direction_words, group_findings
from rfbridge.analyses.hunt import Hunt
from rfbridge.analyses.inspect import Inspection
from rfbridge.analyses.rank_result import Ranking
from rfbridge.plots.genes import HEAT_COLOURS, HEAT_LIMIT, MEASURES, heat_values
from rfbridge.plots.selection import inside, looked_into, merit, scored_genes
from rfbridge.plots.style import groups_of, places_of, rows_size
from rfbridge.report.parts import MEANINGS, PANEL, SMALL, Chart, Column, Table, columns_of, number
from rfbridge.stats.descriptive import OUTLIER_ABOVE
from rfbridge.stats.outcomes import Outcome

_GENES = 10
_WIDEST_STRIP = 400
_NAME = Markup('<span title="{0}">{0}</span>')
_BAR = Markup('<span><i style="width: {:.0f}%"></i>{}</span>')
_SWATCH = Markup('<span><i style="background: {}"></i>{}</span> ')
_ORDERS = {"classes": "class", "regression": "value", "survival": "status, then follow-up time"}


def reading_guide(result: Result) -> str:
    return (
        f"Beside each gene is its expression, from blue to red at {HEAT_LIMIT} standard deviations below and above its "
        f"mean, with the samples in order of {_ORDERS[result.study.y.kind]}."
    )


def gene_table(result: Result, pathway: str, caption: str = "") -> Table:
    _, genes, column = scored_genes(result, pathway)
    shown = genes.head(_GENES)
    lengths = merit(shown, column).clip(lower=0).fillna(0)
    lengths = 50 * lengths / (lengths.max() or 1)
    bars = [_BAR.format(length, number(score)) for length, score in zip(lengths, shown[column], strict=True)]
    shades = 0.5 + heat_values(result.study, shown["gene"]) / (2 * HEAT_LIMIT)
    strips = [_strip(row) for row in colormaps[HEAT_COLOURS](shades, bytes=True)]
    columns = [
        Column("Gene", [_NAME.format(gene) for gene in shown["gene"]], "gene"),
        Column(MEASURES[column], bars, "bar", MEANINGS[column]),
        *columns_of(shown.filter(["effect"]), {"effect": effect_meaning(result.study.y)}),
        Column(_outcome_heading(result.study.y), strips, "strip"),
    ]
    return Table(f"Leading genes ({len(shown)} of {len(genes):,})", caption, columns)


def _outcome_heading(outcome: Outcome) -> Markup:
    places, swatches = places_of(outcome), []
    colours = np.zeros((len(places), 3), np.uint8)
    for name, own, colour, _ in groups_of(outcome):
        colours[places[own]] = 255 * np.array(to_rgb(colour))
        swatches.append(_SWATCH.format(colour, name))
    return Markup().join([*swatches, _strip(colours)])


def _strip(colours: np.ndarray) -> Markup:
    """An image one pixel high, from samples by RGB. Neighbours are averaged where a screen could not part them."""
    image = Image.fromarray(np.ascontiguousarray(colours[None, :, :3]))
    out = io.BytesIO()
    image.resize((min(image.width, _WIDEST_STRIP), 1), Image.Resampling.BOX).save(out, "png")
    return Markup('<img alt="" src="data:image/png;base64,{}">').format(base64.b64encode(out.getvalue()).decode())


TOP = 20
MORE = "For more on any pathway, run: rfbridge inspect RUN_DIR PATHWAY --outdir DIR"
_WIDTH = 6.6
HALF = (_WIDTH, 3.2)


def charts(result: Result, caption: str, *, network: bool = True) -> list[Chart]:
    """The ranking, with this caption, and the network."""
    size = rows_size(min(TOP, len(result.pathways)), _WIDTH)
    ranking = Chart("The leading pathways", caption, partial(plots.ranking, result, top=TOP), size)
    if not network:
        return [ranking]
    caption = (
        "Genes among the first five of several pathways. Pathways joined by a gene may be one finding, not several. "
        "network.graphml opens in Cytoscape."
    )
    size = rows_size(len(looked_into(result, TOP)), _WIDTH)
    return [ranking, Chart("The genes they share", caption, partial(plots.network, result, top=TOP), size)]


def qq_chart(result: Result, *, published: bool = False, size: tuple[float, float] = SMALL) -> Chart:
    caption = "With no signal, valid p-values follow the line."
    caption += " The published test (paper_pval) rises above it even in noise." * published
    return Chart("P-values against noise", caption, partial(plots.qq, result, published=published), size)


_MOST_NAMES = 15
_Panel = tuple[Callable[..., Axes], str, str]
_MAP: _Panel = (
    plots.mds,
    "Map of the samples",
    "On the map, samples lie close if they often end in the same leaf of trees that saw neither.",
)
_OUTLIERS: _Panel = (
    plots.outliers,
    "Outliers",
    f"An outlier, above the dashed line at {OUTLIER_ABOVE}, shares leaves with unusually few or many samples like it. "
    "That counts all trees, as the paper does, and not only those out of bag.",
)
_VOTES: _Panel = (
    plots.predictions,
    "Votes",
    "Votes are those of the trees that never saw the sample; the dashed line is an even split.",
)
_FIT: _Panel = (plots.predictions, "Predictions", "Predictions are those of the trees that never saw the sample.")
_CURVES: _Panel = (
    plots.kaplan_meier,
    "Survival by predicted risk",
    "The Kaplan-Meier curves part the samples at the median out-of-bag risk.",
)
PANELS = {
    "classes": (_VOTES, _MAP, _OUTLIERS),
    "regression": (_FIT, _MAP, _OUTLIERS),
    "survival": (_CURVES, _MAP, _OUTLIERS),
}
_IMPORTANCE = {
    "classes": "unscaled mean decrease in accuracy",
    "regression": "unscaled increase in mean squared error",
    "survival": "increase in 1 − C on permuting the gene",
}


def sample_charts(result: Result, pathway: str, *, captions: bool) -> list[Chart]:
    return [
        Chart(title, caption if captions else "", partial(plot, result, pathway), PANEL)
        for plot, title, caption in PANELS[result.study.y.kind]
    ]


def _some(names: Iterable[str]) -> str:
    names = list(names)
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")


def sample_sentences(result: Result, pathway: str) -> list[str]:
    _, table = inside(result, "predictions", pathway)
    sentences = []
    if "misclassified" in table:
        wrong = table.loc[table["misclassified"], "sample"]
        sentences.append(f"Misclassified, {len(wrong):,} of {len(table):,}{': ' * bool(len(wrong))}{_some(wrong)}.")
    if len(odd := table.loc[table["outlier"] > OUTLIER_ABOVE, "sample"]):
        sentences.append(f"Outliers: {_some(odd)}.")
    return sentences


def chips(row: Mapping[Any, Any], columns: Iterable[str]) -> dict[str, str]:
    """The figures in a section's heading, from a row of ``pathways``."""
    return {"genes": f"{row['size']:,}"} | {column: number(row[column]) for column in columns if column in row}


def score_columns(result: Ranking) -> list[str]:
    return [result.study.y.metrics[0], result.ordered_by()[0], "pval", "padj"]


def meanings(result: Result) -> dict[str, str]:
    outcome = result.study.y
    if outcome.kind == "survival":
        return {"oob_error": "Out-of-bag error: 1 − C, the share of comparable pairs of samples ordered wrongly."}
    return {f"error_{level}": f"Out-of-bag error in the class {level}." for level in getattr(outcome, "levels", ())}


def forest_name(result: Result) -> str:
    return "random survival forest" if result.study.y.kind == "survival" else "random forest"


def importance_sentence(result: Ranking | Inspection, whose: str) -> str:
    return (
        f"For {whose}, a second forest of {result.settings.importance_ntree:,} trees gave gene importance "
        f"({_IMPORTANCE[result.study.y.kind]}) and sample proximities. Out-of-bag proximities gave a multidimensional "
        f"scaling, and those from all trees gave outlier scores; a score above {OUTLIER_ABOVE} marked an outlier."
    )


def balance_sentences(result: Ranking | Inspection) -> list[str]:
    return ["Each tree drew as many samples from each class as the smallest has."] * result.settings.balance


def effect_meaning(outcome: Outcome) -> str:
    scale = {"classes": "Cohen's d", "regression": "The correlation", "survival": "The log hazard ratio per SD"}
    return f"{scale[outcome.kind]}: positive for a gene that is {direction_words(outcome)['up']}."


def direction_meaning(outcome: Outcome) -> str:
    words = direction_words(outcome)
    return f"Up: the strongest genes are {words['up']}. Down: they are {words['down']}. Mixed: some go each way."


def group_table(result: Ranking | Hunt) -> list[Table]:
    """The groups, where they are findings."""
    if result.groups is None or not group_findings(result.pathways, result.groups, result.study.y):
        return []
    meanings = {"n_pathways": "Leading pathways in the group.", "direction": direction_meaning(result.study.y)}
    caption = f"Each group is one finding, named by its best pathway. {meanings['direction']}"
    return [Table("The findings", caption, columns_of(result.groups, meanings), browsable=True)]


def group_sentences(result: Ranking | Hunt) -> list[str]:
    if result.groups is None or result.groups.empty:
        return []
    return [
        "Leading sets were grouped where they shared their strongest genes, or their predictions correlated given "
        "the outcome."
    ]
