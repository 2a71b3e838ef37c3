"""The figures, sections and methods of an inspection's page."""

from __future__ import annotations

from functools import partial

from rfbridge import plots
from rfbridge.analyses.inspect import Inspection
from rfbridge.forests.single import backend_for
from rfbridge.plots.genes import MEASURES
from rfbridge.report import methods, samples, shared
from rfbridge.report.genes import gene_columns, gene_table, reading_guide
from rfbridge.report.meanings import MEANINGS
from rfbridge.report.parts import PANEL, Chart, Content, Section, Table, columns_of, numbered

_MOST_PARTIAL = 48


def content(result: Inspection) -> Content:
    name, package = result.pathway, backend_for(result.study.y).package
    return Content(
        title=name,
        overview=[gene_table(result, name, reading_guide(result)), *samples.sample_charts(result, name, captions=True)],
        sections=[_genes(result), *_partial(result), _samples(result)],
        methods=[
            f"Following Pang et al. (2006), we grew a {shared.forest_name(result)} of {result.settings.ntree:,} "
            f"trees on the genes of {name}, which was number {result.facts['place']:,} of {result.facts['of']:,} in a "
            f"{result.facts['source']}.",
            methods.forest_sentence(result, package),
            *shared.balance_sentences(result),
            shared.importance_sentence(result, "this set"),
        ],
        references=[methods.PANG, *methods.forest_references(package)],
        meanings=shared.meanings(result),
        reading=[
            "This page looks inside one pathway, and has no p-value of its own. Quote the pathway's false discovery "
            f"rate from the report of its {result.facts['source']}."
        ],
    )


def _genes(result: Inspection) -> Section:
    genes = result.genes.drop(columns="pathway")
    measures = [measure for measure in genes.columns if measure in MEASURES]
    size = 4.0, 1 + 0.17 * min(len(genes), 15)
    charts = [
        Chart(MEASURES[measure], MEANINGS[measure], partial(plots.importance, result, measure=measure), size)
        for measure in measures
    ]
    return Section("Genes", [*charts, Table("", "", gene_columns(result, numbered(genes)), browsable=True)])


def _partial(result: Inspection) -> list[Section]:
    charts = [
        Chart(gene, "", partial(plots.partial_dependence, result, gene), PANEL)
        for gene in result.partial["gene"].unique()[:_MOST_PARTIAL]
    ]
    sentence = "How the prediction follows one gene, with the others as they are. Ticks are the samples' values."
    return [Section("Partial dependence", charts, [sentence])] if charts else []


def _samples(result: Inspection) -> Section:
    close = "The share of trees in which two samples end in the same leaf."
    blocks: list[Chart | Table] = [
        Chart("Proximity", close, partial(plots.proximity, result), (4.8, 4.2)),
        Chart("Error against trees", "A flat end means enough trees.", partial(plots.error_curves, result), (4.8, 4.2)),
    ]
    if result.confusion is not None:
        counts = result.confusion.reset_index(allow_duplicates=True)
        blocks.append(Table("Confusion", "Observed classes down, out-of-bag predictions across.", columns_of(counts)))
    table, caption = result.predictions.drop(columns=["pathway", "mds1", "mds2"]), ""
    if "misclassified" in table:
        table = table.sort_values("misclassified", ascending=False, kind="stable")
        caption = "The misclassified samples come first."
    blocks.append(Table("", caption, columns_of(table), browsable=True))
    return Section("Samples", blocks, samples.sample_sentences(result, result.pathway))
