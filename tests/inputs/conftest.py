import pytest

from rfbridge.engine.install import ready_engine
from tests.inputs.mirrors import made_up_mirror


@pytest.fixture
def write(tmp_path):
    """Write text or bytes exactly as given, and return the path."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache for MSigDB's files, so that made-up ones never enter the user's. The engine stays where it is."""
    monkeypatch.setenv("RFBRIDGE_ENGINE", str(ready_engine().python))
    monkeypatch.setenv("RFBRIDGE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def mirror(tmp_path, monkeypatch, cache):
    monkeypatch.setenv("RFBRIDGE_MSIGDB", str(tmp_path / "mirror"))
    return made_up_mirror(tmp_path / "mirror")
