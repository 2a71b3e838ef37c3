"""Fetch and unpack the engine's packages: ``python -m rfbridge.engine.download PLATFORM PREFIX DOWNLOADS``.

It is a process of its own, so that it can be stopped at any point and needs no event loop in the caller.
Each message that it sends is an event.
"""

from __future__ import annotations

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import rattler

from rfbridge.engine import lock, wire
from rfbridge.engine.channel import Channel


async def download(platform: str, prefix: Path, downloads: Path, tell: Callable[..., None]) -> None:
    channel = Channel()
    if lock.lock_file(platform).exists():
        builds = lock.read(lock.lock_file(platform))
    else:
        # The processor is left out of the solve, as an Arm machine runs Intel builds.
        system = [found.into_generic() for found in rattler.VirtualPackage.detect()]
        system = [found for found in system if found.name.normalized != "__archspec"]
        builds = await channel.solve(platform, system, downloads / "index")
    tell(packages=len(builds), size=sum(build.size for build in builds))
    files = await asyncio.gather(*(channel.fetch(build, downloads, lambda size: tell(done=size)) for build in builds))
    records = await asyncio.gather(*map(rattler.RepoDataRecord.from_package_archive, files))
    await rattler.install(
        records, prefix, cache_dir=downloads / "packages", platform=rattler.Subdir(platform), show_progress=False
    )
    lock.write(prefix / "rfbridge-lock.toml", builds)


def main() -> None:
    incoming, events = wire.take_standard_streams()

    def tell(**event: object) -> None:
        wire.send(events, event)

    def end_with_parent() -> None:
        incoming.read(1)
        os._exit(1)

    try:
        threading.Thread(target=end_with_parent, daemon=True).start()
        asyncio.run(download(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), tell))
    except Exception as error:
        tell(error=str(error))
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    main()
