"""Downloads, from small channels and proxies on loopback."""

import asyncio
import contextlib
import hashlib
import io
import json
import select
import shutil
import socket
import ssl
import subprocess
import sys
import tarfile
import threading
import venv
import zipfile
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from rattler.index import index_fs

import rfbridge as rb
from rfbridge.engine import channel, install, lock
from rfbridge.engine.location import Engine

UNLOCKED = "linux-s390x"
CONTENT = b"the bytes of a package"
BUILD = lock.Build("noarch/one-1-0.conda", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy", *install._CA_BUNDLES):
        monkeypatch.delenv(name.lower(), raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setattr(channel, "PAUSES", (0, 0))


@contextlib.contextmanager
def serving(handler, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def fetch(monkeypatch, tmp_path):
    """Fetch BUILD from a server that gives these answers in turn. The result has the answers that were not needed."""
    over = threading.Event()

    def run(*answers):
        left = list(answers)

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                answer = left.pop(0)
                if answer == "busy":
                    return self.send_error(503)
                self.send_response(200)
                self.send_header("Content-Length", str(len(CONTENT)))
                self.end_headers()
                self.wfile.write({"whole": CONTENT, "altered": CONTENT.upper()}.get(answer, CONTENT[:5]))
                return answer == "silent" and over.wait()

        with serving(Handler) as server:
            monkeypatch.setenv("RFBRIDGE_CHANNEL", f"http://me:secret@127.0.0.1:{server.server_port}/t/secret/mirror")
            return asyncio.run(channel.Channel().fetch(BUILD, tmp_path, lambda _: None)).read_bytes(), left

    yield run
    over.set()


@pytest.mark.parametrize("fault", ["busy", "cut short", "altered"])
def test_a_failed_download_is_tried_again(fetch, fault):
    assert fetch(fault, fault, "whole") == (CONTENT, [])


@pytest.mark.parametrize(("fault", "reason"), [("busy", "503"), ("altered", "checksum"), ("silent", "nothing arrived")])
def test_a_lasting_fault_names_the_file_and_no_password(fetch, monkeypatch, fault, reason):
    if fault == "silent":
        monkeypatch.setattr(channel, "SILENCE", 0.2)
    with pytest.raises(rb.EngineError, match=f"one-1-0.conda could not be fetched from 127.0.0.1: .*{reason}") as error:
        fetch(*[fault] * 3)
    assert "secret" not in str(error.value)


def test_a_whole_file_is_not_fetched_again(fetch):
    fetch("whole")
    assert fetch("whole") == (CONTENT, ["whole"])


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    """A channel in which each of the engine's packages holds one empty file, and depends on a compiler."""
    folder = tmp_path_factory.mktemp("a mirror")
    (folder / "noarch").mkdir()
    for spec in [*lock.specs(UNLOCKED), "gcc_impl"]:
        name, _, version = spec.partition("=")
        index = {"name": name, "version": version or "1", "build": "0", "build_number": 0, "subdir": "noarch"}
        index["depends"] = [] if name == "gcc_impl" else ["gcc_impl"]
        path = {"_path": name, "path_type": "hardlink", "sha256": hashlib.sha256().hexdigest(), "size_in_bytes": 0}
        texts = {"info/index.json": index, "info/paths.json": {"paths_version": 1, "paths": [path]}}
        with tarfile.open(folder / "noarch" / f"{name}-{index['version']}-0.tar.bz2", "w:bz2") as archive:
            for member, data in ({key: json.dumps(text).encode() for key, text in texts.items()} | {name: b""}).items():
                entry = tarfile.TarInfo(member)
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
    asyncio.run(index_fs(folder))
    return folder


def download(folder):
    (folder / "downloads").mkdir(exist_ok=True)
    install._download(UNLOCKED, folder / "engine", folder / "downloads")
    return folder / "engine"


def test_a_platform_with_no_lock_is_solved_without_compilers_and_recorded(mirror, monkeypatch, tmp_path):
    monkeypatch.setenv("RFBRIDGE_CHANNEL", mirror.as_uri())
    engine = download(tmp_path)
    assert (engine / "r-randomforestsrc").exists()
    assert not (engine / "gcc_impl").exists()
    builds = lock.read(engine / "rfbridge-lock.toml")
    assert len(builds) == len(lock.specs(UNLOCKED))
    assert all(hashlib.sha256((mirror / build.file).read_bytes()).hexdigest() == build.sha256 for build in builds)


@pytest.fixture
def company(mirror, monkeypatch, tmp_path):
    """The mirror behind a certificate that nobody trusts yet: that certificate, and the server's port."""
    if sys.platform != "linux" or not shutil.which("openssl"):
        pytest.skip("other systems keep certificates in a store of their own")
    new = "openssl req -x509 -newkey rsa:2048 -nodes"
    signed = "-CA company.pem -CAkey company.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    for name, flags in (("company", ""), ("server", signed)):
        command = f"{new} -subj /CN={name} -keyout {name}.key -out {name}.pem {flags}"
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.pem", tmp_path / "server.key")
    with serving(partial(SimpleHTTPRequestHandler, directory=mirror), tls) as server:
        monkeypatch.setenv("RFBRIDGE_CHANNEL", f"https://127.0.0.1:{server.server_port}/")
        yield tmp_path / "company.pem", server.server_port


def test_an_unknown_certificate_is_refused(company, tmp_path):
    with pytest.raises(rb.EngineError, match=r"(?s)UnknownIssuer.*SSL_CERT_FILE"):
        download(tmp_path)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_companys_proxy_and_certificate_are_used(company, monkeypatch, tmp_path, variable):
    (certificate, port), tunnels = company, []

    class Proxy(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            tunnels.append(self.path)
            with socket.create_connection(("127.0.0.1", port)) as far, contextlib.suppress(ConnectionError):
                self.send_response(200)
                self.end_headers()
                other = {far: self.connection, self.connection: far}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    monkeypatch.setenv(variable, str(certificate))
    with serving(Proxy) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy.server_port}")
        assert (download(tmp_path) / "r-base").exists()
    assert set(tunnels) == {f"127.0.0.1:{port}"}
    assert len(tunnels) > len(lock.specs(UNLOCKED))


def test_a_wheel_is_added_only_with_its_checksum(monkeypatch, tmp_path):
    builder = venv.EnvBuilder(with_pip=True)
    builder.create(tmp_path / "engine")
    engine = Engine(tmp_path / builder.ensure_directories(tmp_path / "engine").env_exe, pinned=True)
    wheel, requirements = tmp_path / "one-1-py3-none-any.whl", tmp_path / "wheels.txt"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("one.py", "")
        archive.writestr("one-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: one\nVersion: 1\n")
        archive.writestr("one-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("one-1.dist-info/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", tmp_path.as_uri())
    requirements.write_text(f"one==1 --hash=sha256:{BUILD.sha256}")
    with pytest.raises(rb.EngineError, match="DO NOT MATCH THE HASHES"):
        install.install_wheels(engine, requirements, tmp_path)
    requirements.write_text(f"one==1 --hash=sha256:{hashlib.sha256(wheel.read_bytes()).hexdigest()}")
    install.install_wheels(engine, requirements, tmp_path)
    assert subprocess.run([engine.python, "-I", "-c", "import one"]).returncode == 0
