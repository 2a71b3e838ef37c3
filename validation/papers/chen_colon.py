"""Chen and Ishwaran's eleven colon pathways, and their places in our hunt of disease-free survival.

python -m validation.papers.chen_colon [--run RUN_DIR]
"""

import argparse

import numpy as np
import pandas as pd

import rfbridge as rb
from validation.datasets import work_folder
from validation.papers import common
from validation.plain_r import DATA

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


def default_hunt():
    """The default hunt has the paper's size, so this study has only one."""
    folder = work_folder() / "colon"
    if (folder / "run.json").exists():
        return rb.load(folder)
    inputs = DATA / "colon" / "expression.tsv.gz", rb.Survival("dfs_time", "dfs_event"), common.KEGG_BIOCARTA
    return rb.hunt_pathways(*inputs, samples=DATA / "colon" / "samples.tsv", outdir=folder, progress=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", help="a finished hunt of the colon data; by default one is grown")
    run = parser.parse_args().run
    hunt = rb.load(run) if run else default_hunt()
    found = hunt.pathways.set_index("pathway")
    places = pd.DataFrame({"published test": found["paper_pval"].rank(method="first")})
    places["calibrated test"] = np.arange(len(found)) + 1
    table = places.astype(int).join(found[["paper_padj", "pval", "padj"]].map("{:.2g}".format)).loc[list(PUBLISHED)]
    table.insert(0, "the paper's place", range(1, len(PUBLISHED) + 1))
    common.show(f"{hunt.study}, {hunt.settings}", table)
    print()
    for test, column in (("published test", "paper_padj"), ("calibrated test", "padj")):
        passing = found.index[found[column] < PAPER_FDR]
        print(
            f"{test}: median place {table[test].median():g} of {len(found)}; "
            f"{(table[test] <= 20).sum()} in the first 20; "
            f"{len(passing)} pathways pass FDR {PAPER_FDR}, {passing.isin(PUBLISHED).sum()} of them the paper's"
        )


if __name__ == "__main__":
    main()
