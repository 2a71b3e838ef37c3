"""``rfbridge simulate``: a study from one of the papers' generators, as ordinary files with the truth beside them."""

from __future__ import annotations

import argparse
import shlex
import textwrap
from typing import Any

import rfbridge
from rfbridge.cli.flags import Commands, add_command, present

# Each argument of the generators: its flag, and how argparse reads it.
_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "n_samples": ("--n-samples", {"type": int, "metavar": "N"}),
    "n_sets": ("--n-sets", {"type": int, "metavar": "N"}),
    "set_size": ("--set-size", {"type": int, "metavar": "N"}),
    "causal_pathways": ("--causal-pathways", {"type": int, "choices": (1, 2)}),
    "pairs": ("--pairs", {"type": int, "metavar": "N"}),
    "rho": ("--rho", {"type": float, "metavar": "X"}),
    "beta": ("--beta", {"type": float, "metavar": "X"}),
    "null": ("--null", {"action": "store_true"}),
    "halves": ("--halves", {"action": "store_true"}),
    "expression": ("--data", {"metavar": "FILE"}),
    "gene_sets": ("--gmt", {"action": "append", "metavar": "FILE"}),
    "pathway": ("--pathway", {"metavar": "NAME"}),
    "outcome": ("--outcome", {"metavar": "COL|FILE"}),
    "samples": ("--samples", {"metavar": "FILE"}),
}
_REAL = {"expression": "real expression", "gene_sets": "its gene sets"}
_RHO = "correlation of neighbouring genes (default: 0.5)"
_MODELS = {
    "chen": (
        "survival from products of normal genes (Chen and Ishwaran's Table 1; the formula is our reading)",
        {
            "rho": _RHO,
            "causal_pathways": "pathways that hold the six causal genes (default: 1, with three genes outside)",
            "beta": "size of the effect (default: 8)",
            "n_samples": "samples (default: 250)",
            "n_sets": "pathways (default: 50)",
            "set_size": "genes in each (default: 10)",
        },
    ),
    "chen-on": (
        "such survival on real expression (their Table 2; the formula is our reading)",
        _REAL
        | {
            "pathway": "the causal one",
            "pairs": "its causal genes, each with a partner outside (default: 3)",
            "beta": "size of the effect (default: 15)",
        },
    ),
    "pang": (
        "two classes from Dettling's interaction model (Pang et al.; its use on a pathway is our reading)",
        {
            "set_size": "genes in a pathway (default: 20)",
            "n_samples": "samples (default: 30)",
            "n_sets": "pathways, of which the first is causal (default: 1)",
            "null": "draw the classes at random",
            **_REAL,
            "pathway": "the real pathway that lends its correlation",
            "outcome": "its two classes, as a .cls file or a column: the genes are then the paper's mixture",
            "samples": "the sample table that has that column",
            "halves": "take the two halves of the mixture as the classes, with no model",
            "rho": f"without a real pathway, the {_RHO}",
        },
    ),
}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "simulate", run, "write a study from one of the papers' simulations")
    models = parser.add_subparsers(title="models", dest="model", metavar="MODEL", required=True)
    for model, (summary, arguments) in _MODELS.items():
        add = add_command(models, model, run, summary).add_argument
        for name, text in arguments.items():
            flag, how = _FLAGS[name]
            add(flag, dest=name, help=text, required=model == "chen-on" and name in (*_REAL, "pathway"), **how)
        add("--seed", type=int, default=1, metavar="N", help="from 1 to 714024 (default: 1)")
        add("--outdir", required=True, metavar="DIR", help="the folder for the files")
        add("--overwrite", action="store_true", help="replace other data in the folder")


def run(args: argparse.Namespace) -> None:
    generate = getattr(rfbridge, f"simulate_{args.model.replace('-', '_')}")
    data = generate(**present(args, "seed", *_FLAGS))
    folder = data.save(args.outdir, overwrite="overwrite" in args)
    files = {"--data": "expression.tsv", "--gmt": "sets.gmt", "--samples": "samples.tsv"}
    inputs = " ".join(f"{flag} {shlex.quote(str(folder / name))}" for flag, name in files.items())
    command = f"rank {inputs} --outcome class" if args.model == "pang" else f"hunt {inputs} --time time --event event"
    print(textwrap.fill(data.model, 110))
    print(f"\nThe truth is in {folder / 'truth.tsv'}. To analyse the study:")
    print(f"  rfbridge {command} --outdir {shlex.quote(str(folder / 'run'))}")
