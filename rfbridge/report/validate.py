"""The figures, sections and methods of a validation's page."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from rfbridge import plots
from rfbridge.analyses.validate import CHANCE, METRIC_WORDS, RANDOM_NTREE, SHUFFLES, Validation
from rfbridge.forests.single import backend_for
from rfbridge.plots.selection import in_second_cohort
from rfbridge.plots.style import rows_size
from rfbridge.report import methods
from rfbridge.report.parts import PANEL, Chart, Content, Section, Table, columns_of, number
from rfbridge.report.readable import goes_with
from rfbridge.report.shared import TOP
from rfbridge.text import counted

_STRONGEST = 8
_METRICS = {
    "auc": "The AUC is the chance that a sample of a class gets more votes for it than a sample of another class does.",
    "c_index": "The C-index is of the new samples' predicted risks.",
    "r": "The correlation is Pearson's, between the predicted and the observed measurement.",
}
_EFFECTS = {"auc": "Cohen's d", "c_index": "log hazard ratio for one standard deviation", "r": "correlation"}
_PANELS = {
    "auc": (plots.roc, "ROC curve", "A ROC curve above the diagonal does better than chance."),
    "c_index": (
        plots.kaplan_meier,
        "Survival by predicted risk",
        "The Kaplan-Meier curves part the new samples at their median risk; the high-risk half should fare worse.",
    ),
    "r": (plots.new_predictions, "Predicted against observed", "Predictions are in the units of the first cohort."),
}
_MEANINGS = {
    "size": "Genes of the set that the first cohort's forest uses.",
    "genes_found": "Those of them that the new cohort has, and that vary there.",
    "metric": "What the value is: auc, c_index, or the correlation r.",
    "value": "How well the first cohort's forest predicts the new outcome; higher is better.",
    "random_median": "The median value of random sets with as many genes.",
    "random_as_good": "The share of those random sets that do at least as well.",
    "first_effect": "The gene's signed effect, taken alone, in the first cohort.",
    "new_effect": "The gene's signed effect, taken alone, in the new cohort.",
    "fill": "The gene's median in the first cohort, which every new sample was given.",
    "risk": "The predicted risk: higher predicts an earlier event.",
}


def content(result: Validation) -> Content:
    tested, package = result.study.outcome is not None, backend_for(result.first.y).package
    rows = result.pathways.head(TOP).to_dict("records")
    return Content(
        title="Pathways in a second cohort",
        overview=[_performance(result)] if tested else [],
        sections=[*(_pathway(result, row) for row in rows), *_absent(result), _predictions(result)],
        guide=_guide(result) if tested else [],
        methods=[*_applied(result, package), *(_tested(result) if tested else [])],
        references=[methods.PANG, *methods.forest_references(package)],
        meanings=_MEANINGS,
        reading=[
            f"The forests were grown on a first cohort of {counted(len(result.first.expression), 'sample')}, whose "
            f"outcome was {methods.outcome_words(result.first.y)}. They have never seen the samples on this page.",
            f"{_METRICS[result.metric]} Chance is {CHANCE[result.metric]:g}, and 1 is perfect."
            if tested
            else "A prediction places a sample among the others of its cohort, and takes that cohort to be a mix like "
            "the first. It is no diagnosis.",
        ],
    )


def _performance(result: Validation) -> Chart:
    caption = "In the run's order, with 95% intervals. The dashed line is chance."
    if len(result.random_sets):
        caption += " Each tick is a random set with as many genes. A pathway among its ticks is no better than those."
    size = rows_size(min(TOP, len(result.pathways)), 4.4)
    return Chart("How the forests do in the new cohort", caption, partial(plots.performance, result, top=TOP), size)


def _guide(result: Validation) -> list[str]:
    return [
        _PANELS[result.metric][2],
        f"A gene's effect is its {_EFFECTS[result.metric]}, and is positive where high expression goes with "
        f"{_named_outcome(result)}. The cohorts agree on a gene if its effect has one sign in both.",
        "An absent gene has no figure for the new cohort.",
    ]


def _named_outcome(result: Validation) -> str:
    words = goes_with(result.first.y)[0]
    return f"the class {words}" if result.metric == "auc" else words


def _pathway(result: Validation, row: Mapping[Any, Any]) -> Section:
    name, figures = row["pathway"], {"genes found": f"{row['genes_found']:,} of {row['size']:,}"}
    if result.study.outcome is None:
        spread = Chart("Predictions", "", partial(plots.new_predictions, result, name), PANEL)
        return Section(name, [spread], figures=figures, pathway=name)
    figures = {
        METRIC_WORDS[result.metric]: f"{row['value']:.2f} ({row['low']:.2f} to {row['high']:.2f})",
        "FDR": number(row["padj"], 2),
        **({"random sets": f"{row['random_median']:.2f}"} if pd.notna(row["random_median"]) else {}),
        **figures,
    }
    plot, title, _ = _PANELS[result.metric]
    genes = in_second_cohort(result, "genes", name)[1].sort_values("first_effect", key=abs, ascending=False)
    genes = genes[["gene", "first_effect", "effect"]].rename(columns={"effect": "new_effect"})
    columns, shown = columns_of(genes, _MEANINGS), columns_of(genes.head(_STRONGEST), _MEANINGS)
    blocks: list[Chart | Table] = [
        Chart(title, "", partial(plot, result, name), PANEL),
        Chart("Genes in both cohorts", "", partial(plots.effects, result, name), PANEL),
        Table("The strongest genes of the first cohort", "", shown, whole=columns),
    ]
    return Section(name, blocks, figures=figures, pathway=name)


def _absent(result: Validation) -> list[Section]:
    genes = result.genes[~result.genes["found"]].sort_values("first_effect", key=abs, ascending=False, kind="stable")
    if genes.empty:
        return []
    caption = (
        "The new cohort lacks these genes, or they are constant or hardly read there. Every sample was given the "
        "gene's median in the first cohort, so it tells none from another. The strongest come first."
    )
    columns = columns_of(genes[["gene", "pathway", "first_effect", "fill"]], _MEANINGS)
    return [Section("Absent genes, and what stood in", [Table("", caption, columns, browsable=True)])]


def _predictions(result: Validation) -> Section:
    name, table = in_second_cohort(result, "predictions", None)
    caption = f"By the forest of {name}. The file predictions.tsv has those of every pathway."
    return Section("Predictions", [Table("", caption, columns_of(table, _MEANINGS), browsable=True)])


def _applied(result: Validation, package: str) -> list[str]:
    fewest, most = result.pathways["ntree"].min(), result.pathways["ntree"].max()
    trees = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    return [
        f"Following Pang et al. (2006), each set had a forest of {trees} trees, grown on a first cohort of "
        f"{counted(len(result.first.expression), 'sample')} and applied to these samples without refitting.",
        methods.forest_sentence(result, package, result.ranked_with()),
        "Without regard to the outcome, each gene was mapped by rank onto its distribution in the first cohort. Absent "
        "genes were given their median there, and sets that lacked over half their genes were left out.",
    ]


def _tested(result: Validation) -> list[str]:
    sentences = [
        f"We report the {METRIC_WORDS[result.metric]} with a 95% bootstrap interval, and a one-sided p-value from "
        f"{SHUFFLES:,} permutations of the outcome against the fixed predictions.",
        methods.ADJUSTED,
    ]
    if len(result.random_sets):
        sentences.append(
            f"Each set was compared with {counted(result.settings.random_sets, 'random set')} of as many of the run's "
            f"other genes, whose forests had at most {RANDOM_NTREE} trees."
        )
    return sentences
