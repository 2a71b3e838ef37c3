"""Time a command and watch the memory of all its processes."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from rfbridge.analyses import ANALYSES


def measure(command, env=None):
    """Seconds, peak megabytes (proportional set size) and standard output.

    Looking at the memory slows a large process, so after 20 seconds it is done less often.
    """
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start, peak = time.perf_counter(), 0
        with subprocess.Popen(list(map(str, command)), env=env, stdout=out, stderr=err) as process:
            while process.returncode is None:
                with contextlib.suppress(psutil.Error):
                    root = psutil.Process(process.pid)
                    peak = max(peak, sum(p.memory_full_info().pss for p in [root, *root.children(recursive=True)]))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.5 if time.perf_counter() - start < 20 else 2)
        seconds = time.perf_counter() - start
        out.seek(0), err.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{err.read()[-2000:]}")
        return seconds, peak / 1e6, out.read()


def rfbridge(*arguments):
    """The command line of the installed package."""
    return [sys.executable, "-P", "-m", "rfbridge", *arguments]


def processor_seconds():
    """Of this process and its workers, ended ones too. Unlike the clock, it leaves out the machine's other work."""
    this = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in [this, *this.children(recursive=True)])


def from_shell(name, *start, **options):
    """An analysis as a command. The options are its flags, with underscores, and False gives `--no-FLAG`."""
    flags = []
    for key, value in options.items():
        flag = key.replace("_", "-")
        flags += [f"--no-{flag}"] if value is False else [f"--{flag}", value]
    return rfbridge(name, *start, *flags)


def from_python(name, *start, **options):
    """The same analysis as a whole Python program."""
    options = {key: str(value) if isinstance(value, Path) else value for key, value in options.items()}
    data, sets = (options.pop(key, None) for key in ("data", "gmt"))
    outcome = repr(options.pop("cls", None) or options.pop("outcome", None))
    if "time" in options:
        outcome = f"rb.Survival({options.pop('time')!r}, {options.pop('event')!r})"
    inputs = [
        *(repr(str(one)) for one in start),
        *([repr(data), outcome] if data else []),
        *([repr(sets)] if sets else []),
    ]
    call = f"rb.{ANALYSES[name].function}({', '.join(inputs)}, **{options!r})"
    return [sys.executable, "-P", "-c", f"import rfbridge as rb; {call}"]


INTERFACES = {"shell": from_shell, "python": from_python}
