import gzip
import hashlib
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from catalog.writers import bilby_json, gwtc1, lalinference

from gwcensus.catalog import download
from gwcensus.catalog.download import fetch
from gwcensus.catalog.event import Event
from gwcensus.errors import InputError

DATA = bytes(range(256)) * 2000
SHA256 = hashlib.sha256(DATA).hexdigest()
PAGE = b"\n<!DOCTYPE html><title>Log in</title>"
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 512000\n"


class Unframed(bytes):
    """A body that is sent without its length, so that only the closing connection ends it."""


class Handler(BaseHTTPRequestHandler):
    """Plays the server's `script`, one step a request, and then behaves."""

    def do_GET(self):
        self.server.requests += 1
        self.server.agent = self.headers["User-Agent"]
        step = self.server.script.pop(0) if self.server.script else 200
        if step == "hang up":
            return
        if step in ("chunks", "cut chunks"):
            self.protocol_version = "HTTP/1.1"
            self.send_response(200)
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            body = DATA if step == "chunks" else DATA[:1000]
            self.wfile.write(b"%x\r\n%b\r\n" % (len(body), body))
            self.wfile.write(b"0\r\n\r\n" if step == "chunks" else b"")
            return
        if isinstance(step, Unframed):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(step)
            return
        body = step if isinstance(step, bytes) else DATA
        self.send_response(step if isinstance(step, int) else 200)
        self.send_header("Content-Length", str(len(body)))
        if step == 429:
            self.send_header("Retry-After", "7")
        self.end_headers()
        self.wfile.write(body[:300_000] if step == "drop" else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def waits(monkeypatch, tmp_path):
    """The pauses that were asked for, in seconds; none is taken."""
    monkeypatch.setenv("GWCENSUS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    return waits


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.requests = [], 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def event(server):
    return Event("GW1", source=f"http://127.0.0.1:{server.server_port}/x/a.h5", sha256=SHA256)


def cached(tmp_path):
    return sorted(path.name for path in (tmp_path / "cache").rglob("*") if path.is_file())


def test_a_file_is_fetched_once(server, event):
    path = fetch(replace(event, sha256=None))
    assert path.read_bytes() == DATA
    assert path.with_name("a.h5.sha256").read_text().strip() == SHA256
    assert fetch(event) == fetch(replace(event, md5=hashlib.md5(DATA).hexdigest())) == path
    assert server.requests == 1


@pytest.mark.parametrize("script", [["drop", "drop"], ["hang up"], [500, 502, 503], [429, "drop"]])
def test_passing_faults_are_survived(server, event, tmp_path, script):
    server.script = list(script)
    assert fetch(replace(event, sha256=None)).read_bytes() == DATA
    assert server.requests == len(script) + 1
    assert cached(tmp_path) == ["a.h5", "a.h5.sha256"]


def test_chunks_mark_the_end_of_a_file(server, event):
    server.script = ["cut chunks", "chunks"]
    assert fetch(replace(event, sha256=None)).read_bytes() == DATA
    assert server.requests == 2


def test_retry_after_is_obeyed(server, event, waits):
    server.script = [429]
    fetch(event)
    assert waits == [7]


@pytest.mark.parametrize(
    ("script", "cells", "message"),
    [
        ([404], {}, "answered 404"),
        ([503] * (download.RETRIES + 1), {}, "answered 503"),
        (["drop"] * (download.RETRIES + 1), {}, "broke off"),
        ([PAGE], {"sha256": None}, "HTML page"),
        ([200], {"sha256": "0" * 64}, f"sha256 checksum {SHA256}"),
        ([200], {"sha256": None, "md5": "0" * 32}, "md5 checksum"),
    ],
)
def test_lasting_faults_leave_nothing(server, event, tmp_path, script, cells, message):
    server.script = list(script)
    with pytest.raises(InputError, match=f"GW1: .*{message}"):
        fetch(replace(event, **cells))
    assert server.requests == len(script)
    assert cached(tmp_path) == []


def test_closed_port(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        event = Event("GW1", source=f"http://127.0.0.1:{reserved.getsockname()[1]}/a.h5")
        with pytest.raises(InputError, match=r"GW1: .*cannot be reached.*`mirror`"):
            fetch(event)
    assert cached(tmp_path) == []


def test_a_damaged_cache_is_repaired(event):
    unchecked = replace(event, sha256=None)
    fetch(unchecked).write_bytes(b"rot")
    assert fetch(unchecked).read_bytes() == DATA


def test_a_wrong_row_spares_the_cache(event):
    path = fetch(event)
    with pytest.raises(InputError, match="checksum"):
        fetch(replace(event, sha256="0" * 64))
    assert path.read_bytes() == DATA


def test_jobs_may_fetch_at_once(event, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: fetch(event).read_bytes(), range(4))) == {DATA}
    assert cached(tmp_path) == ["a.h5", "a.h5.sha256"]


def test_the_mirror_comes_first_and_is_verified(server, event, tmp_path):
    (tmp_path / "a.h5").write_bytes(DATA)
    assert fetch(event, tmp_path) == tmp_path / "a.h5"
    (tmp_path / "a.h5").write_bytes(DATA[1:])
    with pytest.raises(InputError, match=r"GW1: .*a\.h5 has the sha256 checksum"):
        fetch(event, tmp_path)
    assert server.requests == 0


def test_requests_name_the_program(server, event):
    fetch(event)
    assert server.agent.startswith("gwcensus/")


def npy(path, b):
    with path.open("wb") as file:
        np.save(file, np.ones((50, 11)))
    return path


WRITERS = {
    "hdf5": gwtc1,
    "json": bilby_json,
    "gzip": lambda path, b: bilby_json(path, b, gzip.open),
    "npy": npy,
    "text": lalinference,
}
NO_SAMPLES = {"page": PAGE, "pointer": POINTER, "empty": b"", "reply": b'{"status": 404}'}


@pytest.fixture(params=[*WRITERS, *NO_SAMPLES])
def poison(request, binary, tmp_path):
    """A sample file that lacks its end, or something that a server sends in place of one."""
    if request.param in NO_SAMPLES:
        return NO_SAMPLES[request.param]
    return WRITERS[request.param](tmp_path / "whole", binary).read_bytes()[:-100]


@pytest.mark.parametrize("framing", [bytes, Unframed])
@pytest.mark.parametrize("with_checksum", [False, True])
def test_poison_never_enters_the_cache(server, event, tmp_path, poison, framing, with_checksum):
    server.script = [framing(poison)] * 10
    with pytest.raises(InputError, match="GW1: cannot download"):
        fetch(replace(event, sha256=hashlib.sha256(poison).hexdigest() if with_checksum else None))
    assert cached(tmp_path) == []


def test_a_poisoned_entry_heals(event, poison):
    unchecked = replace(event, sha256=None)
    path = fetch(unchecked)
    path.write_bytes(poison)
    path.with_name("a.h5.sha256").write_text(hashlib.sha256(poison).hexdigest() + "\n")
    assert fetch(unchecked).read_bytes() == DATA


def test_a_poisoned_entry_goes_even_if_the_server_is_down(server, event, tmp_path):
    fetch(event).write_bytes(POINTER)
    server.script = [404]
    with pytest.raises(InputError, match="answered 404"):
        fetch(event)
    assert cached(tmp_path) == []


@pytest.mark.parametrize("with_checksum", [False, True])
def test_text_that_is_cut_between_rows_is_fetched_again(
    server, event, binary, tmp_path, with_checksum
):
    whole = lalinference(tmp_path / "whole", binary).read_bytes()
    cut = b"".join(whole.splitlines(keepends=True)[:200])
    server.script = [Unframed(cut), Unframed(whole), Unframed(whole)]
    digest = hashlib.sha256(whole).hexdigest() if with_checksum else None
    assert fetch(replace(event, sha256=digest)).read_bytes() == whole


def test_what_a_killed_job_left_is_cleared(event, tmp_path):
    folder = fetch(event).parent
    for name in (".dead.partial", ".running.partial"):
        (folder / name).write_bytes(DATA[:100])
    os.utime(folder / ".dead.partial", (0, 0))
    fetch(event)
    assert cached(tmp_path) == [".running.partial", "a.h5", "a.h5.sha256"]
