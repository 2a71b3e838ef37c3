"""Regenerate the engine's locks: ``python -m validation.lock_engine [PLATFORM ...]``.

It runs on any machine that reaches conda-forge, or the mirror in RFBRIDGE_CHANNEL. The versions asked for are in
rfbridge/engine/lock.py. A platform that cannot be solved keeps the lock it has, and the exit status is then 1.
Run the tests on each platform before shipping its new lock.
"""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

import rattler
from rattler.exceptions import SolverError

from rfbridge.engine import lock
from rfbridge.engine.channel import BUILD_TOOLS, Channel

# The oldest system that each lock must run on.
SYSTEMS = {
    "linux-64": {"__unix": "0", "__linux": "3.10", "__glibc": "2.17"},
    "osx-64": {"__unix": "0", "__osx": "11.0"},
    "win-64": {"__win": "10"},
}
# These serve only plots and web pages, which rfbridge never asks R for. A newer build might load one regardless,
# so they are left out only of locks, which are tested.
DRAWING = (
    *("font-*", "fonts-*", "bwidget", "tktable"),
    *("r-ggplot2", "r-gridextra", "r-isoband", "r-scales", "r-farver", "r-munsell", "r-colorspace", "r-viridis*"),
    *("r-igraph", "glpk", "r-influencer", "r-rgexf", "r-xml", "r-servr", "r-httpuv", "r-promises", "r-later"),
    *("r-rmarkdown", "r-knitr", "r-bslib", "r-sass", "r-fontawesome", "r-jquerylib", "r-tinytex"),
    *("r-dplyr", "r-tidyr", "r-readr", "r-vroom"),
)


def regenerate(platform, cache):
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in SYSTEMS[platform].items()
    ]
    try:
        builds = asyncio.run(Channel().solve(platform, system, cache, BUILD_TOOLS + DRAWING))
    except SolverError as error:
        print(f"{platform}: not solved. {str(error).strip()}")
        return False
    lock.write(lock.lock_file(platform), builds)
    print(f"{platform}: {len(builds)} packages, {sum(build.size for build in builds) / 1e6:.0f} MB to download")
    return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platforms", nargs="*", metavar="PLATFORM", help=f"any of {', '.join(SYSTEMS)}; default: all")
    platforms = parser.parse_args().platforms or list(SYSTEMS)
    if unknown := set(platforms) - set(SYSTEMS):
        parser.error(f"there is no engine for {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        solved = [regenerate(platform, Path(scratch)) for platform in platforms]
    sys.exit(not all(solved))
