"""Fetch a file of MSigDB into the cache, once and whole, from its site or the mirror that RFBRIDGE_MSIGDB names."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from rfbridge.errors import DownloadError, InputError
from rfbridge.io.files import checksum
from rfbridge.machine import cache_folder
from rfbridge.progress import progress_bar

SITE = "https://data.broadinstitute.org/gsea-msigdb/msigdb"
RETRIES = 2
SILENCE = 30.0
"""Seconds without a byte after which a try is given up."""


class _DamagedError(ValueError):
    """What arrived is not the file. pooch tries again after a ValueError."""


class _AbsentError(Exception):
    """The source has no such file, so another try is of no use."""


def fetch(path: str) -> Path:
    """The cached copy of the file at ``path`` below the site's top. Only a missing or changed copy is fetched."""
    file = cache_folder() / "msigdb" / path
    if _is_intact(file):
        return file
    from filelock import FileLock

    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{file}.lock"):
            if not _is_intact(file):
                file.unlink(missing_ok=True)
                _retrieve(path, file)
    except OSError as error:
        raise DownloadError(
            f"{file.name} could not be put in the cache: {error}. Set RFBRIDGE_CACHE to a folder that can be written."
        ) from None
    return file


def _seal(file: Path) -> Path:
    """Where the checksum that the file had on arrival is kept."""
    return file.with_name(f"{file.name}.sha256")


def _is_intact(file: Path) -> bool:
    try:
        return _seal(file).read_bytes() == checksum(file).encode()
    except (OSError, InputError):
        return False


def _retrieve(path: str, file: Path) -> None:
    import pooch
    import requests

    source = os.environ.get("RFBRIDGE_MSIGDB", "").strip() or SITE
    folder, shown = _located(source)

    def download(_: str, temporary: str, __: Any) -> None:
        if folder is None:
            address = urlsplit(source)
            _download(address._replace(path=f"{address.path.rstrip('/')}/{path}").geturl(), temporary, file.name)
        elif (folder / path).is_file():
            shutil.copyfile(folder / path, temporary)
        else:
            raise _AbsentError
        _check(Path(temporary).read_bytes(), file.suffix)
        Path(temporary).chmod(0o644)  # A cache may be shared, and temporary files are private.
        _seal(file).write_text(checksum(Path(temporary)))

    # pooch prints the address that it is given, so it gets only the part that may be shown.
    store = pooch.Pooch(file.parent, "", {file.name: None}, {file.name: shown}, 0 if folder else RETRIES)
    try:
        store.fetch(file.name, downloader=download)
    except _AbsentError:
        held = sorted(release.name for release in folder.glob("release/*")) if folder else []
        raise InputError(
            f"{shown} has no {path}. Check that the release exists and has that file, or name another after an @."
            + (f" The mirror has the releases {', '.join(held)}." if held else "")
        ) from None
    except (ValueError, requests.RequestException) as error:
        raise DownloadError(
            f"{file.name} could not be fetched from {shown}: {_reason(error)}. Nothing was cached. Check the network "
            "connection, set RFBRIDGE_MSIGDB to a mirror, or give a copy of the file in place of its name."
        ) from None


def _located(source: str) -> tuple[Path | None, str]:
    """The folder, if the source is one, and what to call it. A full address may hold a password or a token."""
    if source.lower().startswith("file:"):
        source = url2pathname(urlsplit(source).path)
    if "://" not in source:
        if not (folder := Path(source).expanduser()).is_dir():
            raise InputError("RFBRIDGE_MSIGDB is neither a folder nor an http or https address. Correct or unset it.")
        return folder, str(folder)
    if not (host := re.match(r"https?://(?:[^/]*@)?([\w.:\[\]-]+)(?:[/?]|$)", source, re.IGNORECASE)):
        raise InputError("RFBRIDGE_MSIGDB is not a valid http or https address. Correct or unset it.")
    return None, host[1]


def _download(url: str, temporary: str, title: str) -> None:
    import pooch

    with ExitStack() as stack, Path(temporary).open("wb") as stream:
        bars = []

        def begin(response: Any, **_: Any) -> None:
            stack.callback(response.close)
            if response.status_code in (404, 410):
                raise _AbsentError
            if response.status_code == 200:
                size = int(response.headers.get("content-length", 0))
                bars.append(stack.enter_context(progress_bar(title, size, size > 0)))

        def write(chunk: bytes) -> None:
            stream.write(chunk)
            for advance in bars:
                advance(len(chunk))

        # Uncompressed, the bytes that arrive are those that the announced length counts.
        options: dict[str, Any] = {"headers": {"Accept-Encoding": "identity"}, "hooks": {"response": begin}}
        sink: Any = SimpleNamespace(write=write, flush=stream.flush)
        pooch.HTTPDownloader(chunk_size=2**16, timeout=SILENCE, **options)(url, sink, None)


def _check(content: bytes, suffix: str) -> None:
    """MSigDB publishes no checksums beside its files, so a file is known by its form."""
    if content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise _DamagedError("it is a web page, such as an error or a login page")
    lines = [line for line in content.splitlines() if line.strip()]
    tabs, fewest_lines = (2, 1) if suffix == ".gmt" else (1, 2)
    if content and not content.endswith(b"\n") and b"\t" in content:
        raise _DamagedError("it breaks off within a line")
    text = content.decode(errors="replace")
    # A stray byte may stand in a description, but not in a gene's name.
    names = (
        cell for line in text.split("\n") for cell in (line.split("\t")[2:] if tabs == 2 else line.split("\t")[:2])
    )
    garbled = re.search(r"[\x00-\x08]", text) or ("\ufffd" in text and any("\ufffd" in name for name in names))
    if len(lines) < fewest_lines or garbled or any(line.count(b"\t") < tabs for line in lines):
        raise _DamagedError(f"it is not a whole {suffix} file")


def _reason(error: Exception) -> str:
    """In our own words, as those of requests hold the full address."""
    import requests

    if isinstance(error, _DamagedError):
        return str(error)
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered with status {error.response.status_code}"
    reasons = {
        requests.Timeout: f"nothing arrived for {SILENCE:g} seconds",
        requests.exceptions.SSLError: "no secure connection could be made",
        requests.exceptions.ProxyError: "the proxy could not be used",
        requests.exceptions.ChunkedEncodingError: "the download was cut short",
        requests.ConnectionError: "the connection failed or fell silent",
    }
    return next((text for kind, text in reasons.items() if isinstance(error, kind)), type(error).__name__)
