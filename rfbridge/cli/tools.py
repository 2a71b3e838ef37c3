"""``rfbridge demo``, on a simulated study, and ``rfbridge doctor``, which checks the engine."""

from __future__ import annotations

import argparse
import platform
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import rfbridge as rb
from rfbridge import __version__
from rfbridge.analyses import ANALYSES
from rfbridge.cli.flags import Commands, add_command, add_settings, given
from rfbridge.errors import EngineError
from rfbridge.options import flag_of
from rfbridge.runs.settings import RunSettings

_SIMULATED = "These data are simulated. Only PLANTED_1 and PLANTED_2 are related to the outcome."


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "demo", demo, "analyse a simulated study with two planted pathways")
    add_settings(parser, "running", RunSettings, only=("outdir", "overwrite", "report", "jobs", "progress"))
    parser.set_defaults(outdir="rfbridge-demo")
    parser = add_command(commands, "doctor", doctor, "print versions and check R by growing known forests")
    parser.add_argument("--reinstall", action="store_true", help="remove the installed R and install it again")


def _write_inputs(folder: Path, overwrite: bool) -> list[Path]:
    import pandas as pd

    from rfbridge.runs.folder import save_files
    from rfbridge.simulation.data import gmt_text

    data = rb.simulate_planted()
    samples = pd.concat([data.classes, data.survival.time, data.survival.event], axis=1).round(2)
    texts = {
        "simulated_expression.tsv": data.expression.T.round(3).to_csv(sep="\t", index_label="gene"),
        "simulated_samples.tsv": samples.to_csv(sep="\t", index_label="sample"),
        "simulated_sets.gmt": gmt_text(data.gene_sets),
    }
    save_files(folder, "simulation.json", {name: text.encode() for name, text in texts.items()}, overwrite=overwrite)
    return [folder / name for name in texts]


def demo(args: argparse.Namespace) -> None:
    from rfbridge.cli.summary import run_summary

    folder = Path(args.outdir).expanduser()
    expression, samples, sets = _write_inputs(folder, "overwrite" in args)
    inputs = f"--data {expression} --gmt {sets} \\\n    --samples {samples}"
    steps: list[tuple[str, str, Any, dict[str, Any]]] = [
        ("find", "--outcome status", "status", {"top": 5}),
        ("rank", "--outcome status", "status", {"ntree": 5000, "top": 5}),
        ("hunt", "--time months --event died", rb.Survival("months", "died"), {"ntree": 200}),
    ]
    for name, flags, outcome, options in steps:
        flags += "".join(f" {flag_of(option)} {value}" for option, value in options.items())
        print(f"$ rfbridge {name} {inputs} {flags} --outdir {folder / name}\n", flush=True)
        started, study = time.monotonic(), rb.build_study(expression, outcome, sets, samples=samples)
        options |= {"progress": True} | given(args, RunSettings) | {"outdir": folder / name}
        result = getattr(rb, ANALYSES[name].function)(replace(study, notes=(_SIMULATED, *study.notes)), **options)
        print(run_summary(result, str(folder / name), time.monotonic() - started), end="\n\n", flush=True)


def doctor(args: argparse.Namespace) -> None:
    from rfbridge import machine
    from rfbridge.engine.install import ready_engine
    from rfbridge.engine.runner import Runner
    from rfbridge.forests.single import KNOWN_VERSIONS, known_forests

    print(f"rfbridge {__version__} on Python {platform.python_version()}")
    print(f"Usable: {machine.usable_cores()} cores, {machine.usable_memory() / 1e9:.1f} GB", flush=True)
    engine = ready_engine(reinstall="reinstall" in args)
    print(f"Engine: {engine.python} ({'installed by rfbridge' if engine.pinned else 'from RFBRIDGE_ENGINE'})")
    print(f"Rscript: {engine.rscript}", flush=True)
    for other in engine.others():
        print(f"Another version of rfbridge installed {other}. Delete it if you no longer use that version.")
    with Runner(jobs=1) as runner:
        for name, version in runner.versions.items():
            print(f"  {name} {version}")
        checks = known_forests(runner)
    for package, found, known in checks:
        print(f"A known {package} forest gives {found!r}: {'as expected' if found == known else f'expected {known!r}'}")
    others = [f"{name} {version}" for name, version in KNOWN_VERSIONS.items() if runner.versions[name] != version]
    if all(found == known for _, found, known in checks):
        print("All is well.")
    elif others:
        print(f"R works. The known numbers are those of {', '.join(others)}; yours will equal your own R's instead.")
    else:
        raise EngineError("R runs, but does not give the known numbers. Run `rfbridge doctor --reinstall`.")
