"""``rfbridge reference export`` and ``rfbridge reference check``: the test kit for ports."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

import rfbridge as rb
from rfbridge.analyses.settings import HuntSettings, RankSettings
from rfbridge.cli.flags import Commands, add_command, add_inputs, add_settings, given, outcome_of, present
from rfbridge.errors import InputError
from rfbridge.forests.settings import FOREST_OPTIONS
from rfbridge.options import flag_of
from rfbridge.runs.settings import RunSettings
from rfbridge.study.settings import StudySettings

if TYPE_CHECKING:
    from rfbridge.reference.case import Case

_HUNT = ("replicates", "genes_per_forest")
_FOREST = ("pathway", "importance")


def add_commands(commands: Commands) -> None:
    summary = "test a port of these forests to another language"
    actions = commands.add_parser("reference", help=summary, description=f"{summary.capitalize()}.")
    steps = actions.add_subparsers(title="commands", metavar="COMMAND", required=True)

    parser = add_command(steps, "export", run_export, "write cases with R's results at every stage")
    add = parser.add_argument
    add("--outdir", required=True, metavar="DIR", help="gets one folder a case; nothing in it is ever replaced")
    add("--case", action="append", metavar="NAME", help="only this built-in case; may repeat")
    add("--spread-seeds", type=int, metavar="N", help="seeds for the statistical check (default: 40; 0 for your hunt)")
    add_settings(parser, "running", RunSettings, only=("jobs", "progress"))
    add = parser.add_argument_group("a case from your own data", "Give the inputs as for `rank`.").add_argument
    add("--name", metavar="NAME", help="the case's folder (default: own-data)")
    add("--pathway", metavar="NAME", help="one forest on this set's genes (default: on the genes of all sets)")
    add("--importance", action="store_true", help="add permutation importance to that forest")
    add("--hunt", action="store_true", help="a whole hunt instead")
    add("--ntree", type=int, metavar="N", help="trees in a forest (default: 500, or 1,000 in a hunt)")
    add_settings(parser, "the hunt", HuntSettings, only=_HUNT)
    add_inputs(parser, required=False)
    add_settings(parser, "the forests", RankSettings, only=("seed", *FOREST_OPTIONS))

    parser = add_command(steps, "check", run_check, "compare a port's tables with the cases; exit 0 or 1")
    add = parser.add_argument
    add("cases", metavar="CASES", help="a folder of cases, or one case")
    add("port", metavar="PORT", help="a folder with the port's tables in a subfolder for each case")
    add("--statistical", action="store_true", help="judge another random generator by R's spread between seeds")
    add("--tolerance", type=float, metavar="X", help="relative difference allowed (default: 1e-12; 0 for none)")
    add("--case", action="append", metavar="NAME", help="only this case; may repeat")
    add("--require-all", action="store_true", help="fail if any table or column is not supplied")


def _refuse(args: argparse.Namespace, names: list[str], reason: str) -> None:
    if name := next((name for name in names if name in args), None):
        raise InputError(f"{flag_of(name.replace('gene_sets', 'gmt'))} {reason}.")


def _cases(args: argparse.Namespace) -> list[Case]:
    from rfbridge import reference

    shared = present(args, "seed", "spread_seeds")
    forest = present(args, "ntree", *FOREST_OPTIONS, *_HUNT, *_FOREST)
    if "data" not in args:
        own = ["gene_sets", "cls", "samples", "outcome", "time", "name", "hunt", *forest]
        _refuse(args, own, "is for a case from your own data, and needs --data")
        return reference.builtin_cases(getattr(args, "case", ()), **shared)
    hunt = "hunt" in args
    _refuse(args, ["case"], "chooses a built-in case. Name your own with --name")
    _refuse(args, list(_FOREST if hunt else _HUNT), f"is for {'one forest' if hunt else '--hunt'} only")
    if "gene_sets" not in args:
        raise InputError("Give --gmt too: its sets say which genes the case is about.")
    study = rb.build_study(args.data, outcome_of(args), args.gene_sets, **given(args, StudySettings))
    study.require_unconfounded()
    make = reference.hunt_case if hunt else reference.pathway_case
    return [make(getattr(args, "name", "own-data"), study, **shared, **forest)]


def run_export(args: argparse.Namespace) -> None:
    from rfbridge.reference import export

    cases = _cases(args)
    for case, folder in zip(
        cases, export(args.outdir, cases, **{"progress": True} | present(args, "jobs", "progress")), strict=True
    ):
        print(f"{folder}  {case.about}".rstrip())
    print(f"Write your port's tables to PORT/<case>/, then run: rfbridge reference check {args.outdir} PORT")


def run_check(args: argparse.Namespace) -> int:
    from rfbridge.reference import check

    options = present(args, "statistical", "tolerance", "require_all")
    report = check(args.cases, args.port, only=getattr(args, "case", ()), **options)
    print(report)
    return 0 if report.passed else 1
