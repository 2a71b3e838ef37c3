"""The command line. Modules here import nothing heavy until a command runs, so that --help is instant."""

from __future__ import annotations

import argparse
import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from rfbridge import __version__
from rfbridge.cli import analyses, reference, simulate, tools
from rfbridge.errors import InputError, RfbridgeError, RWarning

COMMANDS = (analyses, simulate, reference, tools)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rfbridge",
        description="Pathway analysis with random forests, with R's exact numbers.",
        epilog="Start with `rfbridge demo`. Exit status: 0 done, 2 bad input, 130 interrupted, 1 anything else.",
    )
    parser.add_argument("--version", action="version", version=f"rfbridge {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in COMMANDS:
        module.add_commands(commands)
    return parser


def program() -> int:
    """`main` as a whole process, which then spends less on collecting garbage among its imports and at its exit."""
    gc.set_threshold(50_000)
    try:
        return main()
    finally:
        gc.freeze()


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, whose function may return an exit status."""
    for name in ("stdin", "stdout", "stderr"):  # the number of a closed one must not go to a file or a worker's pipe
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), "r+"))
    args = build_parser().parse_args(argv)
    from rfbridge import machine

    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", lambda **_: None)(errors="backslashreplace")
    # A shell starts background jobs with SIGINT ignored, and a cluster's scheduler asks with SIGTERM.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if machine.spare_processes() < 4 * (os.cpu_count() or 1):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # it interrupts a process in which it cannot start threads
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
            warnings.simplefilter("ignore", RWarning)  # the summary lists them
            status = args.command(args) or 0
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("\nInterrupted. The same command resumes from the finished work.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        print("Error: standard output was closed before the summary was printed.", file=sys.stderr)
        return 1
    except (RfbridgeError, OSError, MemoryError) as error:
        print(f"Error: {getattr(error, 'with_flags', str(error)) or 'out of memory'}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except RuntimeError as error:
        if "can't start new thread" not in str(error):
            raise
        print(
            "Error: no more threads or processes may be started. Raise `ulimit -u`, or use --jobs 1.", file=sys.stderr
        )
        return 1
    return status
