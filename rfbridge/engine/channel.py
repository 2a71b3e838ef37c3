"""Talk to conda-forge or its mirror: solve for builds, and fetch them whole. rattler's client follows the proxies."""

from __future__ import annotations

import asyncio
import hashlib
import os
import re
import shutil
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit
from urllib.request import url2pathname

import rattler
from rattler.package_streaming import download_to_writer

from rfbridge.engine import lock
from rfbridge.engine.lock import Build
from rfbridge.errors import EngineError

PAUSES = (1.0, 4.0, 10.0)
"""Seconds before each further try."""
SILENCE = 30.0
"""Seconds without a byte after which a try is given up. A slow download may take as long as it needs."""
_INDEX_SECONDS = 600
_AT_ONCE = 6
# R's conda package depends on these so that users can compile more packages. A worker runs none of them.
BUILD_TOOLS = (
    *("gcc", "gcc_*", "gxx", "gxx_*", "gfortran", "gfortran_*", "libsanitizer", "*-devel_*", "pandoc"),
    *("binutils*", "sysroot_*", "kernel-headers_*", "m2w64-sysroot_*", "mingw-w64-ucrt-*"),
    *("clang*", "libclang*", "compiler-rt*", "cctools*", "ld64*", "llvm-tools*", "libllvm*"),
)


class Channel:
    """conda-forge, or the mirror that RFBRIDGE_CHANNEL names."""

    def __init__(self) -> None:
        self._channel = rattler.Channel(os.environ.get("RFBRIDGE_CHANNEL") or lock.CHANNEL)
        # The client's own timeout is for a whole file, and its retries do not cover one that breaks off.
        self._client = rattler.Client.default_client(max_retries=0)
        self._slots = asyncio.Semaphore(_AT_ONCE)

    async def solve(
        self,
        platform: str,
        system: Sequence[rattler.GenericVirtualPackage | rattler.VirtualPackage],
        cache: Path,
        left_out: Sequence[str] = BUILD_TOOLS,
    ) -> list[Build]:
        """The builds for a ``system`` of that platform, without those whose names match ``left_out``."""
        records = await rattler.solve(
            [self._channel],
            lock.specs(platform),
            gateway=rattler.Gateway(cache_dir=cache, client=rattler.Client.default_client(timeout=_INDEX_SECONDS)),
            platforms=[rattler.Subdir(platform), rattler.Subdir("noarch")],
            virtual_packages=system,
        )
        builds = []
        for record in records:
            if not any(fnmatchcase(record.name.normalized, pattern) for pattern in left_out):
                if record.sha256 is None:
                    raise EngineError(f"the channel gives no checksum for {record.file_name}")
                builds.append(Build(f"{record.subdir}/{record.file_name}", record.size or 0, record.sha256.hex()))
        return builds

    async def fetch(self, build: Build, folder: Path, advance: Callable[[int], object]) -> Path:
        """The build's file in ``folder``, with the right checksum. ``advance`` is told its size once it is there."""
        path = folder / Path(build.file).name
        async with self._slots:
            if not _is_whole(path, build):
                await self._persist(build, path)
        advance(build.size)
        return path

    async def _persist(self, build: Build, path: Path) -> None:
        url = self._channel.base_url + build.file
        local = url.startswith("file:")
        for pause in (*(() if local else PAUSES), None):
            try:
                if local:
                    shutil.copyfile(url2pathname(url.removeprefix("file:").replace("///", "/", 1)), path)
                else:
                    await self._download(url, path)
                if _is_whole(path, build):
                    return
                reason = "its checksum is not the one in the lock"
            except TimeoutError:
                reason = f"nothing arrived for {SILENCE:g} seconds"
            except Exception as error:  # rattler's have no common base
                reason = re.sub(r" for url \(.*\)", "", str(error))  # which may hold a token
            if pause is None:
                source = urlsplit(url).hostname or self._channel.base_url  # a full address may hold a password
                raise EngineError(f"{build.file} could not be fetched from {source}: {reason}")
            await asyncio.sleep(pause)

    async def _download(self, url: str, path: Path) -> None:
        loop = asyncio.get_running_loop()
        heard = loop.time()
        with path.open("wb") as file:

            def write(chunk: bytes) -> None:
                nonlocal heard
                heard = loop.time()
                file.write(chunk)

            transfer = asyncio.ensure_future(download_to_writer(self._client, url, SimpleNamespace(write=write)))
            try:
                while not transfer.done():
                    if (left := heard + SILENCE - loop.time()) <= 0:
                        raise TimeoutError
                    await asyncio.wait([transfer], timeout=left)
                transfer.result()
            finally:
                transfer.cancel()


def _is_whole(path: Path, build: Build) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == build.sha256
