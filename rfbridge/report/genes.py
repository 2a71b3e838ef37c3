"""The tables of genes: a pathway's leading genes with their heat map, and all the genes of a study."""

from __future__ import annotations

import base64
import io
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib import colormaps
from matplotlib.colors import to_rgb
from PIL import Image

from rfbridge.analyses.base import Result
from rfbridge.analyses.groups import direction_words
from rfbridge.plots.genes import HEAT_COLOURS, HEAT_LIMIT, MEASURES, heat_values
from rfbridge.plots.selection import merit, scored_genes
from rfbridge.plots.style import groups_of, places_of
from rfbridge.report.meanings import MEANINGS
from rfbridge.report.parts import Column, Section, Table, columns_of, number, numbered
from rfbridge.report.readable import goes_with
from rfbridge.stats.descriptive import hazard_ratio
from rfbridge.stats.outcomes import Outcome

_GENES = 10
_PRINTED = 200
_WIDEST_STRIP = 400
_NAME = Markup('<span title="{0}">{0}</span>')
_BAR = Markup('<span><b><i style="width: {:.1f}%"></i></b>{}</span>')
_SWATCH = Markup('<span><i style="background: {}"></i>{}</span> ')
_ORDERS = {"classes": "class", "regression": "value", "survival": "status, then follow-up time"}
_EFFECTS = {"classes": "Cohen's d", "regression": "Correlation", "survival": "Log hazard ratio"}
_BELOW_AVERAGE = "Minimal depth below average", "How much nearer the root than the average gene; higher matters more."


def reading_guide(result: Result) -> str:
    return (
        "A gene's bar shows how much it matters, and not in which direction. "
        f"Beside it is its expression, from blue to red at {HEAT_LIMIT} standard deviations below and above its "
        f"mean, with the samples in order of {_ORDERS[result.study.y.kind]}."
    )


def gene_columns(result: Result, genes: pd.DataFrame, meanings: Mapping[str, str] | None = None) -> list[Column]:
    """The columns of a table of genes, with each one's direction in words beside its name."""
    outcome, first = result.study.y, ["#", "gene", "padj", "goes_with", "hazard_ratio", "effect"]
    if "effect" in genes:
        effect = genes["effect"].to_numpy()
        genes = genes.assign(goes_with=np.select([effect > 0, effect < 0], goes_with(outcome), ""))
        if outcome.kind == "survival":
            genes = genes.drop(columns="effect").assign(hazard_ratio=hazard_ratio(effect))
    first = [name for name in first if name in genes]
    meaning = f"{_EFFECTS[outcome.kind]}: positive for a gene that is {direction_words(outcome)['up']}."
    columns = columns_of(genes[[*first, *genes.columns.drop(first)]], {"effect": meaning, **(meanings or {})})
    return [replace(one, label=_EFFECTS[outcome.kind]) if one.heading == "effect" else one for one in columns]


def all_genes(result: Result, title: str, meanings: Mapping[str, str] | None = None) -> Section:
    columns = gene_columns(result, numbered(result.tables()["genes"]), meanings)
    caption = "Every gene that was scored, whether or not it is in a set."
    return Section(title, [Table("", caption, columns, browsable=True, printed=_PRINTED)])


def gene_table(result: Result, pathway: str, caption: str = "") -> Table:
    _, genes, measure = scored_genes(result, pathway)
    shown, whole = genes.head(_GENES), gene_columns(result, genes)
    scores = merit(shown, measure).to_numpy()
    lengths = np.nan_to_num(scores).clip(0)
    lengths = 100 * lengths / (lengths.max(initial=0) or 1)
    bars = [_BAR.format(length, number(score)) for length, score in zip(lengths, scores, strict=True)]
    shades = 0.5 + heat_values(result.study, shown["gene"]) / (2 * HEAT_LIMIT)
    strips = [_strip(row) for row in colormaps[HEAT_COLOURS](shades, bytes=True)]
    heading, meaning = _BELOW_AVERAGE if measure == "centred_depth" else (MEASURES[measure], MEANINGS[measure])
    columns = [
        Column("Gene", [_NAME.format(gene) for gene in shown["gene"]], "gene"),
        Column(heading, bars, "bar", meaning),
        *(
            Column(column.label, column.cells[:_GENES], column.style, column.meaning)
            for column in whole
            if column.heading in ("goes_with", "hazard_ratio", "effect")
        ),
        Column(_outcome_heading(result.study.y), strips, "strip"),
    ]
    return Table(f"Leading genes ({len(shown)} of {len(genes):,})", caption, columns, whole=whole)


def colour_scale() -> Markup:
    """The key to the heat maps."""
    strip = _strip(colormaps[HEAT_COLOURS](np.linspace(0, 1, 32), bytes=True))
    return Markup('<span class="scale"><span>−{0} SD</span>{1}<span>+{0} SD</span></span>').format(HEAT_LIMIT, strip)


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
