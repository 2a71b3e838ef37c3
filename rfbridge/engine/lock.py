"""What the engine is made of: the versions that every platform gets, and each platform's lock of exact builds."""

from __future__ import annotations

import hashlib
import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

CHANNEL = "conda-forge"
LOCKS = Path(__file__).with_name("locks")
_VERSIONS = (
    "python=3.12",
    "numpy",
    "r-base=4.5.3",
    "r-randomforest=4.7_1.2",
    "r-randomforestsrc=3.6.0",
    "r-e1071=1.7_17",
    "r-gsa=1.03.3",
    "r-ipred=0.9_15",
    "r-mass=7.3_66",
    "r-nnet=7.3_21",
    "r-survival=3.8_12",
)


@dataclass(frozen=True, order=True)
class Build:
    """A package file, by its path within the channel."""

    file: str
    size: int
    sha256: str


def specs(platform: str) -> list[str]:
    """What to ask the solver for. conda-forge has no rpy2 for Windows, where pip adds a wheel that needs these."""
    return [*_VERSIONS, *(["pip", "cffi", "packaging"] if platform == "win-64" else ["rpy2=3.6"])]


def lock_file(platform: str) -> Path:
    """The platform's exact builds. Where there is no such file, the installer solves for them."""
    return LOCKS / f"{platform}.toml"


def wheels_file(platform: str) -> Path:
    """pip's requirements, with checksums, for a platform that needs any."""
    return LOCKS / f"{platform}-wheels.txt"


def digest(platform: str) -> str:
    """Names the engine's folder, so that another lock gets another engine."""
    texts = [path.read_text(encoding="utf-8") for path in (lock_file(platform), wheels_file(platform)) if path.exists()]
    return hashlib.sha256(json.dumps([platform, specs(platform), texts]).encode()).hexdigest()[:10]


def read(path: Path) -> list[Build]:
    return [Build(**build) for build in tomllib.loads(path.read_text(encoding="utf-8"))["builds"]]


def write(path: Path, builds: Sequence[Build]) -> None:
    lines = [
        "# Exact builds of the engine. validation/lock_engine.py makes the locks that rfbridge ships.",
        f'channel = "{CHANNEL}"',
        "builds = [",
        *(f'  {{ file = "{one.file}", size = {one.size}, sha256 = "{one.sha256}" }},' for one in sorted(builds)),
        "]",
    ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
