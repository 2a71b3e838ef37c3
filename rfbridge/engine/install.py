"""Install the pinned engine on first use: under a lock, and counted as installed only when whole."""

from __future__ import annotations

import contextlib
import re
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

from rfbridge.engine import limits, lock, wire
from rfbridge.engine.location import Engine, locate
from rfbridge.engine.platforms import ALTERNATIVES, conda_platform, detached, is_utf8, require_rosetta, utf8_environment
from rfbridge.engine.process import Worker
from rfbridge.errors import EngineError

_DISK_NEEDED = 1.5e9
_CA_BUNDLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "CONDA_SSL_VERIFY", "PIP_CERT")


def ready_engine(*, reinstall: bool = False) -> Engine:
    """The engine in use, installed first if need be."""
    engine = locate()
    if not engine.pinned or (engine.installed and not reinstall):
        return engine
    import filelock

    cache = engine.prefix.parent
    if not is_utf8(str(cache)):
        raise EngineError(
            f"R cannot run from {cache}, as that name is not UTF-8. Set RFBRIDGE_CACHE to another folder."
        )
    limits.require_room()
    try:
        cache.mkdir(parents=True, exist_ok=True)
        turn = filelock.FileLock(engine.prefix.with_suffix(".lock"))
        try:
            turn.acquire(blocking=False)
        except filelock.Timeout:
            print("Waiting for another run, which is installing R.", file=sys.stderr)
            turn.acquire()
        try:
            if reinstall or not engine.installed:
                _install(engine, engine.prefix.with_suffix(".downloads"))
        finally:
            turn.release()
    except OSError as error:
        limits.require_room(error)
        raise EngineError(
            f"R cannot be installed in {cache}: {error.strerror or error}. "
            "Set RFBRIDGE_CACHE to a folder that you can write to, and run again."
        ) from error
    return engine


def _install(engine: Engine, downloads: Path) -> None:
    platform = conda_platform()
    require_rosetta()
    engine.marker.unlink(missing_ok=True)
    shutil.rmtree(engine.prefix, ignore_errors=True)
    cache = engine.prefix.parent
    if (free := shutil.disk_usage(cache).free) < _DISK_NEEDED:
        raise EngineError(
            f"R needs {_DISK_NEEDED / 1e9} GB of disk, and {cache} has {free / 1e9:.1f} GB free. "
            "Make room, or set RFBRIDGE_CACHE to a folder on another disk, and run again."
        )
    print(f"Installing R and its forest packages from conda-forge into {cache}. This happens once.", file=sys.stderr)
    if not lock.lock_file(platform).exists():
        print(f"There is no lock for {platform}, so today's builds of the pinned versions are used.", file=sys.stderr)
    # Whole files from a failed try are used again, but a part-unpacked package must not be.
    shutil.rmtree(downloads / "packages", ignore_errors=True)
    downloads.mkdir(exist_ok=True)
    _download(platform, engine.prefix, downloads)
    if lock.wheels_file(platform).exists():
        install_wheels(engine, lock.wheels_file(platform), downloads)
    shutil.rmtree(downloads, ignore_errors=True)  # The engine keeps its own links to the files.
    _quote_prefix(engine.prefix)
    with Worker(engine) as worker:
        worker.versions()
    engine.marker.write_text("\n".join(lock.specs(platform)))


def _quote_prefix(prefix: Path) -> None:
    """R's launcher uses its own paths unquoted, so it could not start from a folder with a space in its name."""
    launcher = prefix / "lib" / "R" / "bin" / "R"
    if launcher.is_file():
        assignment = re.compile(rb"^(\w+)=(" + re.escape(bytes(prefix)) + rb".*)$", re.MULTILINE)
        quoted = assignment.sub(rb'\1="\2"', launcher.read_bytes())
        launcher.write_bytes(re.sub(rb'(?<!")\$\{SED\}', rb'"${SED}"', quoted))


def _trusting(env: dict[str, str], folder: Path) -> dict[str, str]:
    """The environment, with the CA bundles that it names and the system's joined into one for rattler and pip."""
    named = [path for name in _CA_BUNDLES if (path := Path(env.get(name, ""))).is_file()]
    if not named:
        return env
    system, joined = ssl.get_default_verify_paths(), folder / "trusted.pem"
    bundles = dict.fromkeys([*named, Path(system.openssl_cafile)])
    joined.write_bytes(b"\n".join(path.read_bytes() for path in bundles if path.is_file()))
    env = env | dict.fromkeys(("SSL_CERT_FILE", "PIP_CERT"), str(joined))
    return env | ({"SSL_CERT_DIR": system.capath} if system.capath else {})


def _not_installed(reason: str) -> EngineError:
    return EngineError(
        f"R could not be installed: {reason.strip()}\n"
        "Check the network connection and the free disk space, then run again. Behind a proxy, set HTTPS_PROXY, and "
        "SSL_CERT_FILE if it has its own certificate. With no access to conda-forge, set RFBRIDGE_CHANNEL to a mirror "
        f"of it. Otherwise, {ALTERNATIVES}."
    )


def install_wheels(engine: Engine, requirements: Path, downloads: Path) -> None:
    """The engine's pip has timeouts and retries, and follows the user's own index and proxy."""
    # The user's configuration may name another place to install to.
    flags = ["--no-user", "--no-deps", "--only-binary=:all:", "--require-hashes", "--no-cache-dir", "--no-input"]
    done = subprocess.run(
        [engine.python, "-I", "-Xutf8", "-m", "pip", "install", *flags, "--requirement", requirements],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=_trusting(engine.environment(), downloads) | {"PIP_REQUIRE_VIRTUALENV": "0"},
    )
    if done.returncode:
        raise _not_installed(f"pip could not add rpy2.\n{done.stderr}")


def _download(platform: str, prefix: Path, downloads: Path) -> None:
    from tqdm import tqdm

    command = [sys.executable, "-P", "-m", "rfbridge.engine.download", platform, str(prefix), str(downloads)]
    env = _trusting(utf8_environment(), downloads)
    reason, bar = "the installer stopped", None
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, **detached()) as child:
        try:
            with contextlib.suppress(EOFError):
                while child.stdout and (event := wire.receive(child.stdout)):
                    if "size" in event:
                        title = f"Downloading {event['packages']} packages, {event['size'] / 1e6:.0f} MB"
                        bar = tqdm(desc=title, total=event["size"], unit="B", unit_scale=True, mininterval=2)
                    elif "done" in event and bar is not None:
                        bar.update(event["done"])
                    reason = event.get("error", reason)
            child.wait()
        finally:
            child.kill()
            child.wait()
            if bar is not None:
                bar.close()
    if child.returncode:
        raise _not_installed(reason)
