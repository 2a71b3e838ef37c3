"""Time and peak memory of reading a large simulated expression table, as ratios to pandas' fastest reader.

    python validation/reading.py [--genes 60000] [--samples 1000] [--repeats 3]

Each reading runs in a fresh process. The readers take turns, and the best time of each is kept.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from rfbridge.api import build_study
from rfbridge.io.expression import read_expression


def whole_study(path):
    with path.open() as stream:
        samples = stream.readline().count("\t")
    return build_study(path, np.resize(["a", "b"], samples), {"S": ["G0", "G1"]}).expression.to_numpy().T


READERS = {
    "pandas, pyarrow engine": lambda path: pd.read_csv(path, sep="\t", index_col=0, engine="pyarrow").to_numpy(),
    "pandas, C engine": lambda path: pd.read_csv(path, sep="\t", index_col=0).to_numpy(),
    "rfbridge, reading": lambda path: read_expression(path).values,
    "rfbridge, whole study": whole_study,
}


def write_table(path, genes, samples, decimals):
    rng = np.random.default_rng(1)
    row_format = "G%d" + f"\t%.{decimals}f" * samples + "\n"
    with path.open("w") as stream:
        print("gene", *(f"S{sample}" for sample in range(samples)), sep="\t", file=stream)
        stream.writelines(row_format % (gene, *rng.normal(8, 2, samples).tolist()) for gene in range(genes))


def measure(reader, path):
    """Print the seconds that one reading takes, this process's peak memory in MB, and the shape that was read."""
    start = time.perf_counter()
    values = READERS[reader](path)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps({"reader": reader, "seconds": seconds, "peak_mb": peak / 1e6, "shape": values.shape}))


def compare(path, repeats, shape):
    runs = [
        json.loads(subprocess.check_output([sys.executable, __file__, "--measure", reader, path]))
        for _ in range(repeats)
        for reader in READERS
    ]
    if any(run["shape"] != shape for run in runs):
        raise SystemExit(f"A reader gave the wrong shape: {runs}")
    table = pd.DataFrame(runs).groupby("reader", sort=False).agg({"seconds": "min", "peak_mb": "max"})
    fastest = table.loc[table.filter(like="pandas", axis=0)["seconds"].idxmin()]
    return table.assign(
        time_ratio=table["seconds"] / fastest["seconds"], memory_ratio=table["peak_mb"] / fastest["peak_mb"]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in {"genes": 60_000, "samples": 1_000, "decimals": 4, "repeats": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.measure:
        measure(args.measure[0], Path(args.measure[1]))
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "simulated.tsv"
        write_table(path, args.genes, args.samples, args.decimals)
        print(f"{args.genes:,} genes by {args.samples:,} samples, {path.stat().st_size / 1e6:,.0f} MB")
        print(compare(path, args.repeats, [args.genes, args.samples]).round(2).to_string())


if __name__ == "__main__":
    main()
