"""Where the engine is, and the environment that its processes get."""

from __future__ import annotations

import functools
import hashlib
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from rfbridge.engine import lock
from rfbridge.engine.platforms import WINDOWS, conda_platform, utf8_environment
from rfbridge.errors import EngineError
from rfbridge.machine import cache_folder

_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RF_CORES", "MC_CORES")
_STARTUP_FILES = ("R_PROFILE_USER", "R_ENVIRON_USER", "R_PROFILE")
_WINDOWS_FOLDERS = ("Scripts", "Library/bin", "Library/mingw-w64/bin", "lib/R/bin/x64", "lib/R/bin")


def r_sources() -> Path:
    """The folder of R functions: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "r" if (package / "r").is_dir() else package.parent / "r"


@functools.cache
def r_sources_digest() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(r_sources().glob("*.R")))).hexdigest()[:12]


@dataclass(frozen=True)
class Engine:
    """A Python that has rpy2. It is ``pinned`` when rfbridge installs it, and otherwise the user's own."""

    python: Path
    pinned: bool

    @property
    def prefix(self) -> Path:
        return self.python.parent if WINDOWS else self.python.parents[1]

    @property
    def marker(self) -> Path:
        """Written last, once the engine is whole."""
        return self.prefix / "rfbridge-complete"

    @property
    def installed(self) -> bool:
        return self.python.is_file() and (not self.pinned or self.marker.is_file())

    @property
    def rscript(self) -> str:
        return shutil.which("Rscript", path=self.environment()["PATH"]) or "Rscript"

    def others(self) -> list[Path]:
        """The engines of other locks in the same cache."""
        markers = self.prefix.parent.glob(f"engine-*/{self.marker.name}") if self.pinned else ()
        return sorted(marker.parent for marker in markers if marker != self.marker)

    def environment(self) -> dict[str, str]:
        """One thread, none of the user's R start-up files and, when pinned, none of their R or libraries."""
        env = utf8_environment()
        if self.pinned:
            foreign = ("R_", "_R_", "RPY2_", "PYTHON", "LD_LIBRARY_PATH", "DYLD_")
            env = {name: value for name, value in env.items() if not name.startswith(foreign)}
            env["R_LIBS_USER"] = env["R_LIBS_SITE"] = "NULL"
            if WINDOWS:  # Another toolchain's sh or libraries would be found before the engine's
                env["PATH"] = str(Path(env.get("SYSTEMROOT", "C:/Windows"), "System32"))
        home = self.prefix / "lib" / "R"
        if (home / "bin").is_dir():
            env["R_HOME"] = str(home)
        folders = [self.python.parent, *(self.prefix / folder for folder in _WINDOWS_FOLDERS if WINDOWS)]
        env["PATH"] = os.pathsep.join(filter(None, [*map(str, folders), env.get("PATH"), os.defpath]))
        env |= dict.fromkeys(_THREADS, "1") | dict.fromkeys(_STARTUP_FILES, os.devnull)
        return env | {"LANGUAGE": "en", "LC_ALL": "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8"}


def locate() -> Engine:
    """The engine in use, whether or not it is installed yet."""
    if own := os.environ.get("RFBRIDGE_ENGINE"):
        found = shutil.which(str(Path(own).expanduser()))
        if found is None:
            raise EngineError(
                f"RFBRIDGE_ENGINE is {own!r}, which is not a program. Set it to a Python that has rpy2 and numpy, "
                "or unset it to use the engine that rfbridge installs."
            )
        return Engine(Path(found).absolute(), pinned=False)
    prefix = cache_folder() / f"engine-{lock.digest(conda_platform())}"
    return Engine(prefix / ("python.exe" if WINDOWS else "bin/python"), pinned=True)
