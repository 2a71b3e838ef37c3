"""rfbridge beside well-written R, on the same cores, in alternating runs. Use a quiet machine.

python -m validation.benchmark [JOB ...] [--runs 3] [--every K] [--loops] [--interface python]

rfbridge is timed as a whole process that reads the original files. R is handed the matched data in binary, and does
no importance fits, default test or report. The exit status is 1 if any numbers disagree.
"""

import argparse
import asyncio
import functools
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import rfbridge as rb
from rfbridge.machine import usable_cores
from validation import datasets
from validation.measure import INTERFACES, measure, rfbridge
from validation.parity import parse_numbers, write_study
from validation.plain_r import DATA, PLAIN, rscript_command

CORES = usable_cores()
BARE = {"top": 0, "report": False}


def survival(name, endpoint, **more):
    files = {"data": DATA / name / "expression.tsv.gz", "samples": DATA / name / "samples.tsv"}
    return files | {"time": f"{endpoint}_time", "event": f"{endpoint}_event"} | more


# Each study, and the flags that read it.
STUDIES = {
    "p53": (datasets.p53, {"data": datasets.P53, "cls": DATA / "p53" / "P53.cls"}),
    "cisplatin": (
        functools.partial(datasets.drug, "cisplatin"),
        {"data": datasets.P53, "samples": DATA / "nci60" / "samples.tsv", "outcome": "cisplatin"},
    ),
    "colon": (datasets.colon, survival("colon", "dfs")),
    "colon-os": (functools.partial(datasets.colon, "os_time", "os_event"), survival("colon", "os")),
    "ovarian": (datasets.ovarian, survival("ovarian", "os", where="sample_type=tumor")),
}


class Contest:
    """One study, written out for every contestant. Each enters, and `table` then runs them in turn."""

    def __init__(self, name, args, folder, every=1):
        (load, self.inputs), self.args, self.folder = STUDIES[name], args, folder
        study = load()
        self.study = replace(study, gene_sets=dict(list(study.gene_sets.items())[:: args.every or every]))
        self.rivals = {}
        write_study(self.study, folder)
        lines = ["\t".join([name, "na", *genes]) for name, genes in self.study.gene_sets.items()]
        (folder / "sets.gmt").write_text("\n".join(lines), encoding="utf-8")

    def rival(self, name, command, agree, env=None):
        self.rivals[name] = command, env, agree

    def r(self, job, ntree, agree, loop=False):
        for style, name in [("parallel", "parallel R"), ("loop", "plain R loop")][: 1 + (loop or self.args.loops)]:
            command, env = rscript_command(PLAIN / "benchmark.R", self.folder, job, style, ntree, CORES)
            self.rival(name, command, agree, env)
        return self

    def table(self, analysis, **options):
        """The median of each contestant's runs. ``ratio`` is its time over that of rfbridge in the same round."""
        out, rows = self.folder / "out", []
        command = INTERFACES[self.args.interface](
            analysis, **self.inputs, **options, gmt=self.folder / "sets.gmt", outdir=out
        )
        for _ in range(self.args.runs):
            ours, memory, _ = measure(command)
            pathways = rb.load(out).pathways.set_index("pathway")
            shutil.rmtree(out)
            rows.append(("rfbridge", ours, 1, memory, ""))
            for name, (theirs, env, agree) in self.rivals.items():
                seconds, memory, printed = measure(theirs, env)
                found = parse_numbers(printed)
                numbers = pd.Series(found["numbers"], list(self.study.gene_sets))[pathways.index]
                rows.append((name, seconds, seconds / ours, memory, agree(pathways, numbers)))
                if "in_c" in found and name == "parallel R":
                    in_c = found["in_c"][0] / CORES
                    rows.append(("its time in C, per core", in_c, in_c / ours, np.nan, ""))
        table = pd.DataFrame(rows, columns=["program", "seconds", "ratio", "peak MB", "numbers"])
        runs = table.groupby("program", sort=False)
        spread = runs["ratio"].agg(lambda ratios: f"{ratios.min():.2f} to {ratios.max():.2f}")
        return runs.median(numeric_only=True).assign(
            range=spread, numbers=runs["numbers"].agg(lambda said: ", ".join(said.unique()))
        )


def equal(column, tolerance=0):
    return lambda table, numbers: (
        "equal" if np.allclose(table[column], numbers, rtol=tolerance, atol=0) else "DIFFERENT"
    )


def same_top(column):
    """Ties at 20th place go by the Brier score, which validation/screening.py checks."""

    def agree(table, numbers):
        full = table["ntree"] == 50_000
        same = (table[column][full] == numbers[full]).all() and list(table[column][:20]) == sorted(numbers)[:20]
        return "same top 20" if same else "DIFFERENT"

    return agree


def alike(table, numbers):
    return f"other forests, r = {table['oob_error'].corr(numbers):.2f}"


def ranger_rscript():
    """An R of its own, so that the user's engine stays as it is."""
    import rattler

    prefix = datasets.WORK / "ranger"
    if not (prefix / "lib/R/library/ranger").exists():
        machine = rattler.VirtualPackage.detect()
        records = asyncio.run(rattler.solve(["conda-forge"], ["r-base=4.5", "r-ranger"], virtual_packages=machine))
        asyncio.run(rattler.install(records, prefix, show_progress=False))
    return prefix / "bin" / "Rscript"


def small_classes(contest):
    contest = contest("p53", every=20).r("rank", 2000, equal("oob_error"), loop=True)
    ranger = [ranger_rscript(), PLAIN / "benchmark.R", contest.folder, "ranger", "parallel", 2000, CORES]
    contest.rival("ranger", ranger, alike)
    contest.rival("scikit-learn", [*PEERS, contest.folder, "scikit-learn", 2000, CORES], alike)
    return contest.table("rank", ntree=2000, **BARE)


def small_survival(contest):
    contest = contest("colon", every=20).r("survival", 1000, equal("oob_error"), loop=True)
    contest.rival("scikit-survival", [*PEERS, contest.folder, "scikit-survival", 1000, CORES], alike)
    return contest.table("rank", **BARE)


def hunt(name, contest):
    return contest(name).r("hunt", 1000, equal("mean_depth", 1e-12)).table("hunt")


PEERS = [sys.executable, "-m", "validation.peers"]
JOBS = {
    **{f"hunt-{name}": functools.partial(hunt, name) for name in ("colon", "colon-os", "ovarian")},
    "rank-classes": lambda contest: contest("p53").r("rank", 50_000, same_top("oob_error")).table("rank"),
    "rank-measurement": lambda contest: contest("cisplatin").r("regression", 50_000, same_top("mse")).table("rank"),
    "rank-survival": lambda contest: contest("colon").r("survival", 1000, equal("oob_error")).table("rank"),
    "permutations": lambda contest: (
        contest("p53", every=30).r("permutations", 500, equal("pval")).table("rank", ntree=500, permutations=1000)
    ),
    "explicit": lambda contest: (
        contest("p53", every=8).r("rank", 50_000, equal("oob_error")).table("rank", ntree=50_000, **BARE)
    ),
    "small-classes": small_classes,
    "small-survival": small_survival,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(JOBS), metavar="JOB", help=f"any of {', '.join(JOBS)}")
    parser.add_argument("--runs", type=int, default=3, help="of each contestant")
    parser.add_argument("--every", type=int, help="take every Kth set, instead of the job's own choice")
    parser.add_argument("--loops", action="store_true", help="also run the plain R loop in the long jobs")
    parser.add_argument("--interface", choices=INTERFACES, default="shell", help="how rfbridge is called")
    args = parser.parse_args()
    measure(rfbridge("doctor"))
    different = False
    for name in args.names:
        with tempfile.TemporaryDirectory() as scratch:
            table = JOBS[name](functools.partial(Contest, args=args, folder=Path(scratch)))
        print(name, table.to_string(float_format="{:.4g}".format, na_rep=""), sep="\n", end="\n\n", flush=True)
        different |= table["numbers"].str.contains("DIFFERENT").any()
    return int(different)


if __name__ == "__main__":
    sys.exit(main())
