"""What the studies share: their flags, their kept work, and Monte Carlo errors."""

import argparse
import hashlib
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import rfbridge as rb
from validation.datasets import made_once, work_folder
from validation.plain_r import DATA

WORK = Path(__file__).resolve().parents[1] / "work" / "papers"
KEGG_BIOCARTA = DATA / "genesets" / "kegg_biocarta_v3.gmt"


def parser_for(description, sizes):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--size", choices=sizes, default="here", help="`full` is the paper's; the default is smaller")
    parser.add_argument("--repeats", type=int, help="instead of the size's own number")
    parser.add_argument("--jobs", type=int, help="workers (default: all cores)")
    parser.add_argument("--work", type=Path, default=WORK, help="where finished pieces are kept, to resume from")
    return parser


def chosen_size(args, sizes):
    """The number of repeats, and the size's other settings."""
    size = dict(sizes[args.size])
    repeats = size.pop("repeats")
    return args.repeats or repeats, size


def kept(folder, key, compute):
    """The table that ``compute()`` gives, made once for each key."""

    def write(part):
        print(*key, file=sys.stderr, flush=True)
        compute().to_parquet(part)

    name = hashlib.sha256(json.dumps([work_folder().name, key]).encode()).hexdigest()[:20]
    return pd.read_parquet(made_once(folder / f"{name}.parquet", write))


def with_error(value, error, digits=3):
    return f"{value:.{digits}f} ± {error:.{digits}f}"


def mean_with_error(values, digits=3):
    return with_error(np.mean(values), np.std(values, ddof=1) / np.sqrt(len(values)), digits)


def show(title, table):
    """Print a table as Markdown, with its index."""
    flat = table.reset_index()
    rows = [list(flat.columns), ["---"] * flat.shape[1], *flat.to_numpy(object).tolist()]
    print(f"\n{title}\n", *(f"| {' | '.join(map(str, row))} |" for row in rows), sep="\n")


def classes_study(name):
    """Pang's p53 or lung data, or ovarian tumour and healthy tissue, with sets of the sizes that the paper had."""
    folder, options = DATA / name, {"min_size": 3, "max_size": 151}
    if name == "ovarian":
        data, outcome, options = (
            "expression.tsv.gz",
            "sample_type",
            options | {"samples": folder / "samples.tsv", "where": {"sample_type": ["tumor", "healthy"]}},
        )
    else:
        data, labels = {
            "p53": ("P53_collapsed_symbols.gct", "P53.cls"),
            "lung": ("Lung_Boston.gct", "Lung_Boston.cls"),
        }[name]
        outcome = folder / labels
    return rb.build_study(folder / data, outcome, KEGG_BIOCARTA, **options)
