"""Which of conda-forge's platforms this machine takes its engine from, and how child processes start on it."""

from __future__ import annotations

import os
import platform
import subprocess
import sys
from typing import Any

from rfbridge.errors import EngineError

WINDOWS = sys.platform == "win32"
ALTERNATIVES = (
    "set RFBRIDGE_ENGINE to a Python that has rpy2 and finds your own R, "
    "or use the container that rfbridge's Dockerfile builds (see docs/engine.md)"
)
# randomForestSRC has no Arm builds. macOS and Windows can run Intel programs on Arm.
_SUBDIRS = {
    ("Linux", "x86_64"): "linux-64",
    ("Darwin", "x86_64"): "osx-64",
    ("Darwin", "arm64"): "osx-64",
    ("Windows", "AMD64"): "win-64",
    ("Windows", "ARM64"): "win-64",
}


def conda_platform() -> str:
    system, machine = platform.system(), platform.machine()
    if system == "Linux" and platform.libc_ver()[0] != "glibc":
        system = "Linux without glibc"
    if (system, machine) not in _SUBDIRS:
        raise EngineError(f"conda-forge has no build of R's forest packages for {system} on {machine}: {ALTERNATIVES}.")
    return _SUBDIRS[system, machine]


def require_rosetta() -> None:
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        probe = subprocess.run(["/usr/bin/arch", "-x86_64", "/usr/bin/true"], capture_output=True)
        if probe.returncode:
            raise EngineError(
                "R's forest packages are built for Intel Macs, and this Mac has no Rosetta to run them. "
                f"Run 'softwareupdate --install-rosetta', or {ALTERNATIVES}."
            )


def detached() -> dict[str, Any]:
    """Arguments for ``Popen``, so that Ctrl-C goes to the parent alone, which then ends its children."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def is_utf8(text: str) -> bool:
    """Whether a path or a variable reaches other programs as UTF-8."""
    try:
        os.fsencode(text).decode()
    except UnicodeError:
        return False
    return True


def utf8_environment() -> dict[str, str]:
    """The environment without what is not UTF-8, which rpy2 cannot read. A search path keeps its other folders."""
    env = dict(os.environ)
    for name in [name for name in env if name.endswith("PATH") or name.startswith("R_LIBS")]:
        env[name] = os.pathsep.join(filter(is_utf8, env[name].split(os.pathsep)))
    return {name: value for name, value in env.items() if is_utf8(f"{name}={value}")}
