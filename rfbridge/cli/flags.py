"""Flags, derived from the settings classes. Only those that were given reach the parsed arguments."""

from __future__ import annotations

import argparse
import functools
import time
from collections.abc import Callable, Collection
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias

import rfbridge as rb
from rfbridge.errors import InputError
from rfbridge.forests.settings import FOREST_OPTIONS
from rfbridge.options import Settings, flag_of, listed, options_of
from rfbridge.study.settings import StudySettings

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


class _Once(argparse.Action):
    """Stores a flag's one value, where argparse would silently keep the last of several."""

    def __call__(
        self, parser: argparse.ArgumentParser, args: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        seen = vars(args).setdefault("given_once", {})
        if seen.setdefault(self.dest, value) != value:
            parser.error(
                f"{flag} takes one value, and was given both {seen[self.dest]!r} and {value!r}. Leave one out."
            )
        setattr(args, self.dest, value)


def add_command(
    commands: Commands, name: str, run: Callable[[argparse.Namespace], int | None], summary: str
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        allow_abbrev=False,
        argument_default=argparse.SUPPRESS,
    )
    parser.register("action", None, _Once)
    parser.set_defaults(command=run, started=time.monotonic())
    return parser


def r_value(text: str) -> Any:
    """A flag's text as a number, a truth value or a word; ``A,B`` as a list, and ``case=A,ctl=B`` as a mapping."""
    if "=" in text:
        return {name.strip(): r_value(value) for name, _, value in (part.rpartition("=") for part in text.split(","))}
    if "," in text:
        return [r_value(part) for part in text.split(",")]
    try:
        return int(text) if text.strip().isdigit() else float(text)
    except ValueError:
        return {"true": True, "false": False}.get(text.lower(), text)


def add_settings(
    parser: argparse.ArgumentParser, title: str, settings: type[Settings], *, only: Collection[str] = ()
) -> None:
    """A flag for each option of the class, or for those named. R's own arguments get a group of their own."""
    groups, defaults = (
        functools.cache(parser.add_argument_group),
        {item.name: item.default for item in fields(settings)},
    )
    for name, option in options_of(settings).items():
        if not option.flag or (only and name not in only):
            continue
        default, flags = defaults[name], [option.flag if isinstance(option.flag, str) else flag_of(name)]
        how: dict[str, Any] = {"help": option.help, "metavar": option.metavar}
        if isinstance(option.flag, str):
            how = {"help": f"leave out {option.help}", "action": "store_false"}
        elif default is False:
            how = {"help": option.help, "action": "store_true"}
        else:
            how["help"] += f" (default: {' '.join(map(str, listed(default)))})" if default else ""
            how |= {"type": r_value} if option.metavar in ("N", "X") else {}
            how |= {"repeat": {"action": "append"}, "several": {"action": "extend", "nargs": "+"}, None: {}}[
                option.many
            ]
        if name in FOREST_OPTIONS and "_" in name:
            flags.append(f"--{name.replace('_', '.')}")
        groups("R's own arguments" if name in FOREST_OPTIONS else title).add_argument(*flags, dest=name, **how)


def given(args: argparse.Namespace, *classes: type[Settings]) -> dict[str, Any]:
    """The keywords that the flags of these classes set."""
    return present(args, *(name for settings in classes for name in options_of(settings)))


def present(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if name in args}


def add_gene_sets(parser: argparse._ActionsContainer, *, required: bool = True) -> None:
    text = (
        "GMT, GMX, GRP or a table of sets and genes; or a collection of MSigDB, such as hallmark, reactome, kegg, "
        "go-bp, reactome@2023.1 or hallmark@mouse; may repeat"
    )
    parser.add_argument("--gmt", dest="gene_sets", action="append", required=required, metavar="FILE", help=text)


def add_inputs(parser: argparse.ArgumentParser, *, required: bool = True, gene_sets: bool = True) -> None:
    group = parser.add_argument_group("inputs", "For the outcome give --cls, or --outcome, or --time with --event.")
    add = group.add_argument
    add(
        "--data", required=required, metavar="FILE", help="GCT, RES, TSV, CSV, xlsx, GEO series matrix, Parquet or h5ad"
    )
    if gene_sets:
        add_gene_sets(group, required=required)
    add("--cls", metavar="FILE", help="a CLS file of classes or numbers, in the order of the samples")
    add("--outcome", metavar="COL", help="the column of classes or measurements")
    add("--time", metavar="COL", help="the column of survival times")
    add("--event", metavar="COL", help="the column that says whether the time ended in the event")
    add_settings(parser, "reading the inputs", StudySettings)


def outcome_of(args: argparse.Namespace, *, optional: bool = False) -> Any:
    """The outcome that the flags of `add_inputs` name."""
    if ("time" in args) != ("event" in args):
        raise InputError("A survival outcome needs both --time and --event. Give the other one too.")
    if len(named := [f"--{flag}" for flag in ("cls", "outcome", "time") if flag in args]) != 1:
        if optional and not named:
            return None
        problem = f"{' and '.join(named)} each name an outcome" if named else "No outcome was given"
        raise InputError(f"{problem}. Give one of: --cls FILE, --outcome COL, or --time COL --event COL.")
    if "time" in args:
        return rb.Survival(args.time, args.event)
    return Path(args.cls) if "cls" in args else args.outcome
