"""rfbridge beside plain and well-written R, on the same cores, one after the other. Use a quiet machine.

python -m validation.benchmark [default] [hunt] [permutations] [explicit] [context] [--every K] [--loops]

rfbridge is timed as a whole process that reads the original files. R is handed the matched data in binary, and does
no importance fits, calibrated test or report. The exit status is 1 if any numbers disagree.
"""

import argparse
import asyncio
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import rfbridge as rb
from rfbridge.machine import usable_cores
from validation import datasets
from validation.measure import measure, rfbridge
from validation.parity import parse_numbers, write_study
from validation.plain_r import DATA, PLAIN, rscript_command

P53 = ["--data", datasets.P53, "--cls", DATA / "p53" / "P53.cls"]
COLON = ["--data", DATA / "colon" / "expression.tsv.gz", "--samples", DATA / "colon" / "samples.tsv"]
COLON += ["--time", "dfs_time", "--event", "dfs_event"]
CORES = usable_cores()


class Contest:
    """One study, written out for every contestant. rfbridge runs first, and the others are set against it."""

    def __init__(self, title, study, folder, every=1):
        self.study = replace(study, gene_sets=dict(list(study.gene_sets.items())[::every]))
        self.title, self.folder, self.rows = f"{title}, {len(self.study.gene_sets)} sets", folder, []
        write_study(self.study, folder)
        lines = ["\t".join([name, "na", *genes]) for name, genes in self.study.gene_sets.items()]
        (folder / "sets.gmt").write_text("\n".join(lines), encoding="utf-8")

    def ours(self, *arguments):
        command = rfbridge(*arguments, "--gmt", self.folder / "sets.gmt", "--outdir", self.folder / "out")
        seconds, memory, _ = measure(command)
        self.table = rb.load(self.folder / "out").pathways.set_index("pathway")
        self.rows.append((self.title, "rfbridge", seconds, 1, memory, ""))

    def rival(self, name, command, agree, env=None):
        seconds, memory, printed = measure(command, env)
        numbers = pd.Series(parse_numbers(printed)["numbers"], list(self.study.gene_sets))[self.table.index]
        self.rows.append((self.title, name, seconds, seconds / self.rows[0][2], memory, agree(self.table, numbers)))

    def r(self, job, ntree, agree, loop):
        for style, name in [("parallel", "parallel R"), ("loop", "plain R loop")][: 1 + loop]:
            command, env = rscript_command(PLAIN / "benchmark.R", self.folder, job, style, ntree, CORES)
            self.rival(name, command, agree, env)


def equal(column, tolerance=0):
    return lambda table, numbers: (
        "equal" if np.allclose(table[column], numbers, rtol=tolerance, atol=0) else "DIFFERENT"
    )


def same_top(table, numbers):
    """Ties at 20th place go by the Brier score, which validation/screening.py checks."""
    full = table["ntree"] == 50_000
    same = (table["oob_error"][full] == numbers[full]).all() and list(table["oob_error"][:20]) == sorted(numbers)[:20]
    return "same top 20" if same else "DIFFERENT"


def alike(table, numbers):
    return f"other forests, r = {table['oob_error'].corr(numbers):.2f}"


def default(args, folder):
    contest = Contest("p53, default ranking", datasets.p53(), folder())
    contest.ours("rank", *P53)
    contest.r("rank", 50_000, same_top, args.loops)
    return contest.rows


def hunt(args, folder):
    contest = Contest("colon, default hunt", datasets.colon(), folder())
    contest.ours("hunt", *COLON)
    contest.r("hunt", 1000, equal("mean_depth", 1e-12), args.loops)
    return contest.rows


def permutations(args, folder):
    contest = Contest("p53, 1,000 permutations of 500 trees", datasets.p53(), folder(), args.every or 30)
    contest.ours("rank", *P53, "--ntree", 500, "--permutations", 1000)
    contest.r("permutations", 500, equal("pval"), args.loops)
    return contest.rows


def explicit(args, folder):
    contest = Contest("p53, 50,000 trees for all", datasets.p53(), folder(), args.every or 8)
    contest.ours("rank", *P53, "--ntree", 50_000, "--top", 0, "--no-report")
    contest.r("rank", 50_000, equal("oob_error"), True)
    return contest.rows


def ranger_rscript():
    """An R of its own, so that the user's engine stays as it is."""
    import rattler

    prefix = datasets.WORK / "ranger"
    if not (prefix / "lib/R/library/ranger").exists():
        machine = rattler.VirtualPackage.detect()
        records = asyncio.run(rattler.solve(["conda-forge"], ["r-base=4.5", "r-ranger"], virtual_packages=machine))
        asyncio.run(rattler.install(records, prefix, show_progress=False))
    return prefix / "bin" / "Rscript"


def context(args, folder):
    ranger, peers = ranger_rscript(), [sys.executable, "-m", "validation.peers"]
    classes = Contest("p53, 2,000 trees", datasets.p53(), folder(), args.every or 20)
    classes.ours("rank", *P53, "--ntree", 2000, "--top", 0, "--no-report")
    classes.r("rank", 2000, equal("oob_error"), True)
    classes.rival("ranger", [ranger, PLAIN / "benchmark.R", classes.folder, "ranger", "parallel", 2000, CORES], alike)
    classes.rival("scikit-learn", [*peers, classes.folder, "scikit-learn", 2000, CORES], alike)
    survival = Contest("colon survival, 1,000 trees", datasets.colon(), folder(), args.every or 20)
    survival.ours("rank", *COLON, "--top", 0, "--no-report")
    survival.r("survival", 1000, equal("oob_error"), True)
    survival.rival("scikit-survival", [*peers, survival.folder, "scikit-survival", 1000, CORES], alike)
    return classes.rows + survival.rows


def main():
    jobs = {job.__name__: job for job in (default, hunt, permutations, explicit, context)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(jobs), metavar="JOB")
    parser.add_argument("--every", type=int, help="take every Kth set in the jobs that use a sample of them")
    parser.add_argument("--loops", action="store_true", help="also run the plain R loop in the three longest jobs")
    args = parser.parse_args()
    measure(rfbridge("doctor"))
    different = False
    for name in args.names:
        with tempfile.TemporaryDirectory() as scratch:
            rows = jobs[name](args, lambda: Path(tempfile.mkdtemp(dir=scratch)))
        table = pd.DataFrame(rows, columns=["job", "program", "seconds", "ratio", "peak MB", "numbers"])
        print(table.to_string(index=False, float_format="{:.4g}".format, na_rep=""), end="\n\n", flush=True)
        different |= (table["numbers"] == "DIFFERENT").any()
    return int(different)


if __name__ == "__main__":
    sys.exit(main())
