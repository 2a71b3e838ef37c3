"""A command for each analysis of the registry, and ``side-by-side``."""

from __future__ import annotations

import argparse
import io
import time
import uuid
from functools import partial

import rfbridge as rb
from rfbridge.analyses import ANALYSES
from rfbridge.cli.flags import (
    Commands,
    add_command,
    add_gene_sets,
    add_inputs,
    add_settings,
    given,
    outcome_of,
    present,
)
from rfbridge.errors import InputError
from rfbridge.options import whole_number
from rfbridge.runs.settings import RunSettings
from rfbridge.study.settings import StudySettings


def add_commands(commands: Commands) -> None:
    for name, entry in ANALYSES.items():
        parser = add_command(commands, name, partial(run_analysis, name), entry.summary)
        for argument in entry.starts_from:
            if argument == "gene_sets":
                add_gene_sets(parser)
            elif argument == "cohort":
                add_inputs(parser, gene_sets=False)
            else:
                parser.add_argument(argument, metavar="RUN_DIR" if argument == "run" else argument.upper())
        if not entry.starts_from:
            add_inputs(parser)
        add_settings(parser, "the analysis", entry.settings)
        add_settings(parser, "running", RunSettings)
        text = "read and match the inputs, estimate time and memory, and grow nothing"
        parser.add_argument("--check", action="store_true", help=text)

    parser = add_command(commands, "side-by-side", run_side_by_side, "set several runs' ranks side by side")
    parser.add_argument("runs", nargs="+", metavar="RUN_DIR", help="runs that rank pathways; the first gives the order")
    parser.add_argument("--outdir", required=True, metavar="DIR", help="the folder for ranks.tsv and ranks.png")
    parser.add_argument("--top", type=int, default=20, metavar="N", help="pathways to print and draw (default: 20)")
    parser.add_argument("--overwrite", action="store_true", default=False, help="replace those two files")


def run_analysis(name: str, args: argparse.Namespace) -> None:
    entry = ANALYSES[name]
    options = {"progress": True} | given(args, entry.settings, StudySettings, RunSettings)
    if "check" not in args:
        if not options.get("outdir"):
            raise InputError("Give --outdir DIR, the folder for the results.")
        # Sooner than the public function would, which first imports pandas.
        RunSettings(**given(args, RunSettings)).start_r_for(entry.settings(**given(args, entry.settings)))
    inputs = [getattr(args, argument) for argument in entry.starts_from if argument != "cohort"]
    if entry.reads_data:
        inputs += [args.data, outcome_of(args, optional=bool(inputs)), *present(args, "gene_sets").values()]
    from rfbridge.cli.summary import check_summary, run_summary

    if "check" in args:
        plan = rb.check_run(name, *inputs, **options)
        print(check_summary(plan), flush=True)
        plan.study.require_unconfounded()
    else:
        result = getattr(rb, entry.function)(*inputs, **options)
        print(run_summary(result, args.outdir, time.monotonic() - args.started))


def run_side_by_side(args: argparse.Namespace) -> None:
    from matplotlib.figure import Figure

    from rfbridge.cli.summary import table_summary
    from rfbridge.plots.pathways import ranks_size
    from rfbridge.runs.folder import save_files
    from rfbridge.runs.tables import write_table

    top, table, picture = whole_number("--top", args.top, 1, 200), io.BytesIO(), io.BytesIO()
    ranks = rb.side_by_side(args.runs)
    write_table(whole := ranks.astype("Int64"), table)
    figure = Figure(ranks_size(min(top, len(ranks)), ranks.shape[1]), layout="constrained")
    rb.plots.ranks(ranks, top=top, ax=figure.add_subplot())
    figure.savefig(picture, format="png", dpi=150)
    files = {"ranks.tsv": table.getvalue(), "ranks.png": picture.getvalue()}
    folder = save_files(args.outdir, "ranks.json", files, overwrite=args.overwrite, identity=uuid.uuid4().hex)
    print(table_summary(whole.head(top).reset_index(), f"Wrote {folder / 'ranks.tsv'} and {folder / 'ranks.png'}"))
