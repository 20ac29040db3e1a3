import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from catalog import writers
from catalog.writers import LVK

from gwcensus.catalog import extracts
from gwcensus.catalog.event import Event
from gwcensus.catalog.extracts import Remote
from gwcensus.catalog.reweight import prepare
from gwcensus.errors import InputError

NAME = "GW1_cosmo.h5"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that is served, its address, and the list of the paths that have been fetched."""
    monkeypatch.setenv("GWCENSUS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    fetched = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            fetched.append(self.path)

    (folder := tmp_path / "served").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}", fetched
        server.shutdown()


@pytest.fixture
def event(served, binary):
    writers.pesummary(served[0] / NAME, binary)
    return Event("GW1", source=f"{served[1]}/{NAME}")


def cached(tmp_path):
    return [path.suffix for path in (tmp_path / "cache").rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("write", "cells"),
    [
        (writers.pesummary, {}),
        (writers.gwtc1, {"label": "SEOBNRv3_posterior"}),
        (writers.bilby_json, {}),
        (writers.lalinference, LVK),
        (writers.ln_prior, {}),
    ],
)
def test_an_extract_gives_what_the_file_does(served, binary, cosmology, tmp_path, write, cells):
    folder, address, fetched = served
    event = Event("GW1", source=f"{address}/{NAME}", **cells)
    expected = prepare(write(folder / NAME, binary), event, cosmology, seed=1)
    for _ in range(2):
        found = Remote(event).prepare(cosmology, seed=1)
        assert found.info == expected.info and np.array_equal(found.weight, expected.weight)
        np.testing.assert_equal(found.columns, expected.columns)
    assert len(fetched) == 1 and cached(tmp_path) == [".bin"]


def test_new_readers_read_only_a_file_that_is_at_hand(event, served, cosmology, monkeypatch):
    folder, _, fetched = served
    mirrored = Remote(event, folder, own_copy=folder / "extract.bin")
    pinned = replace(event, sha256=mirrored.prepare(cosmology, 1).info["sha256"])
    Remote(event).prepare(cosmology, 1)
    monkeypatch.setattr(extracts, "_readers_digest", lambda: "newer")
    assert not Remote(event).needs_download
    Remote(event).prepare(cosmology, 1)
    replace(mirrored, event=pinned).prepare(cosmology, 1)
    assert b"newer" in mirrored.own_copy.read_bytes()
    assert len(fetched) == 1 and (folder / NAME).exists()


def test_a_wrong_label_costs_no_second_download(event, served, cosmology, tmp_path):
    with pytest.raises(InputError, match=r"GW1 .*no label 'C01'"):
        Remote(replace(event, label="C01")).prepare(cosmology, 1)
    Remote(replace(event, label="C01:Mixed")).prepare(cosmology, 1)
    assert len(served[2]) == 1 and cached(tmp_path) == [".bin"]


def test_an_extract_stands_for_no_other_file(event, served, binary, cosmology, tmp_path):
    folder, _, fetched = served
    first = Remote(event).prepare(cosmology, 1)
    md5 = hashlib.md5((folder / NAME).read_bytes()).hexdigest()
    assert not Remote(replace(event, md5=md5)).needs_download

    writers.pesummary(folder / NAME, {name: values[:300] for name, values in binary.items()})
    assert Remote(event, folder, own_copy=tmp_path / "own").prepare(cosmology, 1).drawn == 300
    assert Remote(event, own_copy=tmp_path / "own").prepare(cosmology, 1).drawn == first.drawn
    revised = replace(event, md5=hashlib.md5((folder / NAME).read_bytes()).hexdigest())
    assert Remote(revised).prepare(cosmology, 1).drawn == 300 and len(fetched) == 2


def test_a_damaged_extract_is_made_again(event, served, cosmology, tmp_path):
    first = Remote(event).prepare(cosmology, 1)
    [extract] = tmp_path.glob("cache/extracts/*/*")
    extract.write_bytes(extract.read_bytes()[:-8] + bytes(8))
    assert np.array_equal(Remote(event).prepare(cosmology, 1).weight, first.weight)
    assert len(served[2]) == 2


def test_a_file_that_was_kept_is_never_deleted(event, served, cosmology, tmp_path):
    Remote(event, keep=True).prepare(cosmology, 1)
    Remote(event).prepare(cosmology, 1)
    assert len(served[2]) == 1 and ".h5" in cached(tmp_path)
