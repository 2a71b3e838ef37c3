"""Chen and Ishwaran's eleven colon pathways, and their places by our hunt and by the paper's five other methods.

python -m validation.papers.chen_colon [--jobs N]
"""

import argparse

import pandas as pd

import rfbridge as rb
from rfbridge.stats.pvalues import adjust
from validation import datasets
from validation.papers import common

# In the paper's order. Matching its names to MSigDB's is ours: mTOR, TGF-beta and VEGF are in BioCarta too.
PUBLISHED = (
    "KEGG_PPAR_SIGNALING_PATHWAY",
    "KEGG_ADIPOCYTOKINE_SIGNALING_PATHWAY",
    "BIOCARTA_LEPTIN_PATHWAY",
    "KEGG_ECM_RECEPTOR_INTERACTION",
    "KEGG_MTOR_SIGNALING_PATHWAY",
    "KEGG_TGF_BETA_SIGNALING_PATHWAY",
    "KEGG_FOCAL_ADHESION",
    "BIOCARTA_P53HYPOXIA_PATHWAY",
    "KEGG_TRYPTOPHAN_METABOLISM",
    "KEGG_P53_SIGNALING_PATHWAY",
    "KEGG_VEGF_SIGNALING_PATHWAY",
)
PAPER_FDR = 0.2
TESTS = ("random-set", "fisher", "gsea", "maxmean")


def pathways(name, analysis, **options):
    """The table of one analysis of disease-free survival, in its own order. The defaults have the paper's sizes."""
    table = common.kept(common.WORK / "colon", [name], lambda: analysis(datasets.colon(), **options).pathways)
    return table.set_index("pathway")


def summary(scores, published, shuffled, hunted):
    """``scores`` order the pathways, lowest first. ``published`` and ``shuffled`` are adjusted p-values."""
    places, passing = scores.rank()[list(PUBLISHED)], published.index[published < PAPER_FDR]
    return {
        "median place of the eleven": f"{places.median():g}",
        "of them in the first 20": (places <= 20).sum(),
        "pass as published": len(passing) if len(published) else "",
        "of them the paper's": passing.isin(PUBLISHED).sum() if len(published) else "",
        "pass by our test": (shuffled < PAPER_FDR).sum(),
        "rank correlation with the hunt": f"{scores.corr(hunted, 'spearman'):.2f}",
        "first": scores.idxmin(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, help="workers (default: all cores)")
    jobs = parser.parse_args().jobs
    tables = {"hunt": pathways("hunt", rb.hunt_pathways, jobs=jobs)}
    tables |= {test: pathways(test, rb.enrich_pathways, method=test, jobs=jobs) for test in TESTS}
    hunt, forests = tables["hunt"], pathways("rank", rb.rank_pathways, top=0, test="fast", jobs=jobs)
    scores = {name: table["paper_pval"] for name, table in tables.items()}
    scores |= {"one forest per pathway": forests["oob_error"], "hunt, calibrated test": hunt["pval"]}
    places = pd.DataFrame(scores).rank().loc[list(PUBLISHED)].map("{:.0f}".format)
    common.show(f"Places among {len(hunt)}", places.assign(p=hunt["pval"].map("{:.2g}".format)))
    rows = {
        name: summary(
            scores[name], pd.Series(adjust(scores[name].to_numpy()), table.index), table["padj"], scores["hunt"]
        )
        for name, table in tables.items()
    }
    rows["one forest per pathway"] = summary(forests["oob_error"], pd.Series(), forests["padj"], scores["hunt"])
    common.show(f"At a false discovery rate of {PAPER_FDR}", pd.DataFrame(rows).rename_axis("method"))


if __name__ == "__main__":
    main()
