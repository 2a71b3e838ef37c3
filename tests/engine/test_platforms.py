"""The shipped locks, and which of them a machine gets."""

import platform
import subprocess
from pathlib import Path

import pytest
import rattler

import rfbridge as rb
from rfbridge.engine import lock, platforms
from rfbridge.engine.install import ready_engine
from rfbridge.engine.location import locate


@pytest.fixture
def pretend(monkeypatch, tmp_path):
    monkeypatch.setenv("RFBRIDGE_CACHE", str(tmp_path))
    monkeypatch.delenv("RFBRIDGE_ENGINE", raising=False)

    def be(system, machine, libc=""):
        monkeypatch.setattr(platform, "system", lambda: system)
        monkeypatch.setattr(platform, "machine", lambda: machine)
        monkeypatch.setattr(platform, "libc_ver", lambda: (libc, ""))

    return be


@pytest.mark.parametrize("path", sorted(lock.LOCKS.glob("*.toml")), ids=lambda path: path.stem)
def test_a_lock_has_the_pinned_versions_and_no_host(path):
    builds = lock.read(path)
    versions = dict(Path(build.file).name.rsplit("-", 2)[:2] for build in builds)
    for name, _, version in (spec.partition("=") for spec in lock.specs(path.stem)):
        assert not version or rattler.Version(versions[name]).starts_with(rattler.Version(version))
    assert {build.file.split("/")[0] for build in builds} == {path.stem, "noarch"}
    assert {len(build.sha256) for build in builds} == {64}
    assert "://" not in path.read_text()


def test_the_linux_download_is_small():
    assert sum(build.size for build in lock.read(lock.lock_file("linux-64"))) <= 250e6


def test_another_lock_gets_another_folder(pretend, monkeypatch, tmp_path):
    pretend("Linux", "x86_64", "glibc")
    first = locate()
    first.prefix.mkdir()
    first.marker.touch()
    builds = lock.read(lock.lock_file("linux-64"))
    monkeypatch.setattr(lock, "LOCKS", tmp_path)
    lock.write(lock.lock_file("linux-64"), builds[1:])
    assert (first.others(), locate().others()) == ([], [first.prefix])


@pytest.mark.parametrize(
    ("system", "machine", "subdir"),
    [("Darwin", "arm64", "osx-64"), ("Darwin", "x86_64", "osx-64"), ("Windows", "AMD64", "win-64")],
)
def test_laptops_get_the_intel_builds(pretend, system, machine, subdir):
    pretend(system, machine)
    assert platforms.conda_platform() == subdir


@pytest.mark.parametrize(("machine", "libc"), [("aarch64", "glibc"), ("x86_64", "musl")])
def test_a_machine_with_no_build_is_told_what_works_before_any_download(pretend, tmp_path, machine, libc):
    pretend("Linux", machine, libc)
    with pytest.raises(rb.EngineError, match=f"no build .* on {machine}: set RFBRIDGE_ENGINE .* container"):
        ready_engine()
    assert not list(tmp_path.iterdir())


def test_a_mac_without_rosetta_is_told_how_to_get_it(pretend, monkeypatch):
    pretend("Darwin", "arm64")
    monkeypatch.setattr(subprocess, "run", lambda command, **_: subprocess.CompletedProcess(command, 1))
    with pytest.raises(rb.EngineError) as error:
        ready_engine()
    assert "softwareupdate --install-rosetta" in str(error.value)
