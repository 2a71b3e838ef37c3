"""MSigDB's files reach the cache once and whole, from a local server or a folder."""

import json
import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import rfbridge as rb
from rfbridge.io import download
from tests.inputs.mirrors import ENSEMBL, HALLMARK, expression, put


@pytest.fixture
def server(mirror, monkeypatch):
    """Serves the mirror below /token. Each entry of ``faults`` spoils one answer."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            site.logins.append(self.headers["Authorization"])
            file, fault = mirror / self.path.removeprefix("/token/"), site.faults.pop(0) if site.faults else None
            if not file.is_file() or fault == "busy":
                return self.send_error(503 if fault else 404)
            if fault == "silent":
                return time.sleep(1)
            whole = file.read_bytes()
            body = {
                "cut": whole[: whole.index(b"\n") + 1],
                "cut, with no length": whole[:-4],
                "page": b"\n<!DOCTYPE html>\t<p>\tSign in</p>\n",
                "words": b"Service unavailable\n",
                "garbled": whole.replace(b"GENE5", b"\xff\xfe\x93E5"),
                "zeros": whole.replace(b"GENE5", bytes(5)),
                "empty": b"",
            }.get(fault, whole)
            time.sleep(0.5 * (fault == "slow"))
            self.send_response(200)
            if fault != "cut, with no length":
                self.send_header("Content-Length", str(len(whole if fault == "cut" else body)))
            self.end_headers()
            return self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.asked, site.logins, site.faults = [], [], []
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("RFBRIDGE_MSIGDB", f"http://reader:secret@127.0.0.1:{site.server_port}/token/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield site
        site.shutdown()


def cached(cache):
    return sorted(path.name for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock")


def test_a_cached_file_needs_no_network(server, mirror, monkeypatch):
    assert download.fetch(HALLMARK).read_bytes() == (mirror / HALLMARK).read_bytes()
    download.fetch(HALLMARK)
    monkeypatch.setenv("RFBRIDGE_MSIGDB", str(mirror / "gone"))
    assert download.fetch(HALLMARK).is_file()
    assert server.asked == [f"/token/{HALLMARK}"]
    assert server.logins[0].startswith("Basic ")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("cut", "cut short"),
        ("cut, with no length", "breaks off"),
        ("page", "web page"),
        ("words", "not a whole"),
        ("garbled", "not a whole"),
        ("zeros", "not a whole"),
        ("empty", "not a whole"),
        ("busy", "status 503"),
        ("silent", "nothing arrived"),
    ],
)
def test_a_bad_answer_is_never_cached(server, mirror, cache, monkeypatch, fault, reason):
    server.faults.append(fault)
    with monkeypatch.context() as patch:
        patch.setattr(download, "RETRIES", 0)
        patch.setattr(download, "SILENCE", 0.2 if fault == "silent" else 30)
        with pytest.raises(rb.DownloadError, match=reason) as error:
            download.fetch(HALLMARK)
    assert "secret" not in str(error.value)
    assert "token" not in str(error.value)
    assert cached(cache) == []
    assert download.fetch(HALLMARK).read_bytes() == (mirror / HALLMARK).read_bytes()


def test_a_failed_try_is_repeated_but_an_absent_file_is_asked_for_once(server, mirror):
    server.faults += ["cut", "page"]
    assert download.fetch(HALLMARK).read_bytes() == (mirror / HALLMARK).read_bytes()
    with pytest.raises(rb.InputError, match=r"has no release/2031\.1\.Hs"):
        rb.build_study(expression(ENSEMBL), None, "hallmark@2031.1")
    assert len(server.asked) == 4


def test_a_copy_that_changed_in_the_cache_is_fetched_again(server, mirror):
    file = download.fetch(HALLMARK)
    file.write_text(file.read_text().splitlines(keepends=True)[0])
    assert download.fetch(HALLMARK).read_bytes() == (mirror / HALLMARK).read_bytes()


def test_callers_at_once_share_one_download(server, mirror):
    server.faults.append("slow")
    with ThreadPoolExecutor(4) as pool:
        copies = set(pool.map(lambda _: download.fetch(HALLMARK).read_bytes(), range(4)))
    assert (copies, len(server.asked)) == ({(mirror / HALLMARK).read_bytes()}, 1)


def test_a_folder_is_checked_as_a_server_is(mirror, cache, monkeypatch):
    whole = (mirror / HALLMARK).read_text()
    put(mirror, HALLMARK, whole[:-4])
    with pytest.raises(rb.DownloadError, match="breaks off"):
        download.fetch(HALLMARK)
    assert cached(cache) == []
    with pytest.raises(rb.InputError, match=r"has the releases 2023\.1\.Hs, "):
        download.fetch(HALLMARK.replace("2025", "2024"))
    put(mirror, HALLMARK, whole)
    monkeypatch.setenv("RFBRIDGE_MSIGDB", mirror.as_uri())
    assert download.fetch(HALLMARK).read_text() == whole


def test_a_mirror_or_cache_that_cannot_be_used_is_named(mirror, cache, monkeypatch):
    shutil.rmtree(mirror)
    with pytest.raises(rb.InputError, match="RFBRIDGE_MSIGDB is neither"):
        download.fetch(HALLMARK)
    (cache / "file").touch()
    monkeypatch.setenv("RFBRIDGE_CACHE", str(cache / "file"))
    with pytest.raises(rb.DownloadError, match="RFBRIDGE_CACHE"):
        download.fetch(HALLMARK)


def test_a_run_shows_the_terms_and_keeps_no_trace_of_the_mirror_or_the_cache(server, mirror, cli, tmp_path):
    table = expression(ENSEMBL).assign(group=["a", "b"] * 10)
    table.to_csv(tmp_path / "data.csv", index_label="sample")
    flags = ["--data", tmp_path / "data.csv", "--outcome", "group", "--gmt", "hallmark", "--method", "t-test"]
    done = cli("enrich", *flags, "--outdir", tmp_path / "first")
    assert done.returncode == 0, done.stderr
    assert all(word in done.stdout for word in ("Subramanian", "msigdb_license_terms", "h.all.v2025.1.Hs"))
    assert "secret" not in done.stdout + done.stderr
    written = b"".join(path.read_bytes() for path in (tmp_path / "first").rglob("*") if path.is_file())
    assert not [text for text in ("secret", "127.0.0.1", str(tmp_path)) if text.encode() in written]

    elsewhere = os.environ | {"RFBRIDGE_CACHE": str(tmp_path / "other"), "RFBRIDGE_MSIGDB": str(mirror)}
    assert cli("enrich", *flags, "--outdir", tmp_path / "second", "--no-report", env=elsewhere).returncode == 0
    first, second = (json.loads((tmp_path / name / "run.json").read_text()) for name in ("first", "second"))
    assert (first["identity"], first["inputs"]) == (second["identity"], second["inputs"])
