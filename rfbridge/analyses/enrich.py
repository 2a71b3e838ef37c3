"""Test pathways from one statistic per gene, as the methods that the papers compare with do."""

from __future__ import annotations

from dataclasses import dataclass, replace
from importlib import metadata

import numpy as np
import pandas as pd

from rfbridge.analyses.base import REPORTED_FDR, Analysis, Estimate, Result, fdr_verdict, gene_list
from rfbridge.analyses.enrich_libraries import Gsea, Maxmean
from rfbridge.analyses.enrich_methods import Fisher, GeneCount, GeneTests, Method, RandomSet
from rfbridge.analyses.groups import direction_votes, directions, gene_effects
from rfbridge.analyses.settings import EnrichSettings
from rfbridge.engine.runner import Runner
from rfbridge.options import whole_number
from rfbridge.stats.pvalues import adjust
from rfbridge.study.model import Study

METHODS: dict[str, type[Method]] = {
    "t-test": GeneCount,
    "fisher": Fisher,
    "random-set": RandomSet,
    "gsea": Gsea,
    "maxmean": Maxmean,
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Enrichment(Result):
    """Pathways in order of one test that looks at a gene at a time.

    Attributes
    ----------
    pathways
        One row per pathway, best first: ``pathway size pval padj``, the method's own statistics, ``top_genes``
        and ``direction``.
    genes
        Each gene's own test, best first: ``gene statistic pval padj effect``.
    """

    kind, noun = "enrich", "an enrichment test"
    settings: EnrichSettings
    genes: pd.DataFrame

    @property
    def statistic(self) -> str:
        """The column of ``pathways`` that holds the method's main statistic."""
        return METHODS[str(self.settings.method)].statistic

    def ordered_by(self) -> list[str]:
        return ["pval", self.statistic]

    def leading(self, rows: int = 10) -> pd.DataFrame:
        return self.pathways[["pathway", "size", "pval", "padj", self.statistic, "top_genes"]].head(rows)

    def findings(self) -> list[str]:
        method, shuffles, alpha = str(self.settings.method), self.settings.permutations, self.settings.alpha
        sentences = fdr_verdict(self.pathways, self.study)
        if not self.facts["outcome_shuffled"]:
            sentences.append(
                f"These {method} p-values take genes to be independent, so they find pathways in noise wherever a "
                "set's genes are correlated. Use them only to rank or to replicate; by default the outcome is "
                "shuffled instead."
            )
        if (
            "gsea_fdr" in self.pathways
            and self.study.y.kind == "classes"
            and self.study.design.plain
            and (passing := int((self.pathways["gsea_fdr"] < REPORTED_FDR).sum()))
        ):
            sentences.append(f"By GSEA's own estimate (gsea_fdr), which pools the sets, {passing:,} would pass.")
        if (
            shuffles
            and not self.facts.get("tail_fitted")
            and (floored := int((self.pathways["pval"] <= 2 / (shuffles + 1)).sum()))
        ):
            sentences.append(
                f"The {shuffles:,} permutations limit the p-value of {floored:,} of the pathways: more could lower it."
            )
        if unscored := int(self.pathways["pval"].isna().sum()):
            sentences.append(f"{method} could not score {unscored:,} of the pathways, which come last.")
        hits, count = int((self.genes["pval"] < alpha).sum()), len(self.genes)
        sentences.append(
            f"By {self.facts['gene_test']}, {hits:,} of {count:,} genes have p below {alpha:g}; chance gives about "
            f"{alpha * count:,.0f}."
        )
        return [*sentences, *self.notes]


class EnrichAnalysis(Analysis[Enrichment]):
    result = Enrichment
    settings: EnrichSettings

    def __init__(self, study: Study, settings: EnrichSettings) -> None:
        kind = METHODS[str(settings.method)]
        self.study, self.uses_r = study.varying(), settings.uses_r
        self._method = method = kind(self.study, settings)
        self.settings = replace(
            settings, permutations=whole_number("--permutations", method.shuffles, int(not kind.has_formula))
        )
        self.facts = {"genes_read": study.expression.shape[1], "tail_fitted": method.fits_tail}

    def estimate(self) -> Estimate:
        return self._method.estimate()

    def run(self, runner: Runner) -> Enrichment:
        study, method = self.study, self._method
        test, names = GeneTests(study), study.expression.columns.to_numpy()
        (statistic,), (pval,) = test(np.arange(len(study.expression))[None])
        genes = pd.DataFrame({"gene": names, "statistic": statistic, "pval": pval, "padj": adjust(pval)})
        effect = gene_effects(study)
        genes["effect"] = effect.to_numpy()
        columns = method.columns(genes, runner)
        leaders = (members[np.argsort(pval[members], kind="stable")] for members in study.set_columns().values())
        table = pd.DataFrame(
            {"pathway": list(study.gene_sets), "size": method.sizes, "pval": columns["pval"]}
            | {"padj": adjust(columns["pval"])}
            | columns
            | {"top_genes": [gene_list(names[best[pval[best] < method.alpha]]) for best in leaders]}
            | {"direction": directions(direction_votes(study, effect)).to_numpy()}
        )
        keys = table[["pval", "pathway"]].assign(weakness=-method.strength(table[method.statistic]))
        return Enrichment(
            pathways=table.loc[keys.sort_values(["pval", "weakness", "pathway"]).index].reset_index(drop=True),
            genes=genes.sort_values("pval", kind="stable", ignore_index=True),
            study=study,
            settings=self.settings,
            facts={"gene_test": test.name, "outcome_shuffled": method.shuffles > 0},
            notes=tuple(method.notes()),
            versions={name: metadata.version(name) for name in method.libraries},
        )
