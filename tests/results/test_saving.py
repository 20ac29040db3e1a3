"""A result behaves alike in memory and on disk, and nothing that writes one loses a user's file."""

import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest
from results.synthetic import make, parts

from gwcensus import InputError, Result
from gwcensus.results.comparison import compare
from gwcensus.results.diff import Difference
from gwcensus.results.export import export, write_table


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def in_memory(name="demo", **options):
    return Result.from_findings(*parts(name, **options))


def test_saving_writes_the_workflows_bytes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = in_memory()
    assert result.folder is None and not list(tmp_path.iterdir())
    assert contents(result.save("saved")) == contents(make(tmp_path / "workflow").folder)


@pytest.mark.parametrize("source", ["memory", "disk"])
def test_a_pickle_answers_every_question_without_its_folder(tmp_path, source):
    stored = make(tmp_path / "kept")
    frozen = pickle.dumps(in_memory() if source == "memory" else make(tmp_path / "gone"))
    shutil.rmtree(tmp_path / "gone", ignore_errors=True)
    result = pickle.loads(frozen)
    assert Difference(stored, result).identical
    assert result.event("marginal").equals(stored.event("marginal"))
    assert np.array_equal(result.spectrum("mass_1")[1], stored.spectrum("mass_1")[1])
    assert compare(result, stored)["log_bayes_factor"] == 0
    export(result, tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["rate"].size == 1200
    legend = result.plot("mass_spectra", stored).legends[0]
    assert [text.get_text() for text in legend.texts] == ["demo", "demo (2)"]


def test_another_name_is_written_into_every_file(tmp_path):
    in_memory().save(tmp_path, "other")
    result = Result.load(tmp_path, "other")
    assert result.summary == make(tmp_path / "direct", "other").summary
    assert json.loads(result.array("gwcensus/summary")) == result.summary
    for path in result.folder.rglob("*.h5"):
        with h5py.File(path) as file:
            assert file.attrs["analysis"] == "other"
    assert result.samples.equals(in_memory().samples)


def test_saving_replaces_a_different_result_only_on_request(tmp_path):
    first, second = in_memory(), in_memory(events={"new": (1.0, 1.0)})
    (folder := first.save(tmp_path, "fit")).joinpath("notes.txt").write_text("mine")
    before = contents(folder)
    first.save(tmp_path, "fit")
    Result.load(tmp_path, "fit").save(tmp_path, overwrite=True)
    with pytest.raises(InputError, match=r"different result.*overwrite=True"):
        second.save(tmp_path, "fit")
    assert contents(folder) == before
    second.save(tmp_path, "fit", overwrite=True)
    assert [path.name for path in (folder / "events").iterdir()] == ["new.h5"]
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["", "..", "a/b", "figures"])
def test_a_name_that_is_no_folder_of_its_own_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="name"):
        in_memory(draws=5).save(tmp_path, name)
    assert not list(tmp_path.iterdir())


def test_a_result_opens_while_h5py_holds_its_files(tmp_path):
    result = make(tmp_path)
    with (
        h5py.File(result.folder / "posterior.h5") as file,
        h5py.File(result.folder / "events/certain.h5") as event,
    ):
        assert np.array_equal(result.samples, file["posterior/hyperparameter_samples"])
        assert np.array_equal(result.event("certain")["a_1"], event["informed/a_1"])


@pytest.mark.parametrize("name", ["events.csv", "GW1.h5", "text.hdf5", "results/demo/p_astro.csv"])
def test_an_export_overwrites_no_one_elses_file(tmp_path, name):
    result = make(tmp_path, draws=5)
    (tmp_path / "events.csv").write_text("name,file,p_astro\nGW1,GW1.h5,1\n")
    (tmp_path / "text.hdf5").write_text("mine")
    with h5py.File(tmp_path / "GW1.h5", "w") as file:
        file["mass_1"] = [30.0]
    before = contents(tmp_path)
    with pytest.raises(InputError, match="did not write it; choose another name"):
        export(result, tmp_path / name)
    with pytest.raises(InputError, match="did not write it"):
        write_table(tmp_path / name, result.event("certain"), "released", "mass_1")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["out.csv", "out.hdf5"])
def test_an_export_replaces_an_earlier_one(tmp_path, name):
    export(in_memory(samples="summary"), tmp_path / name)
    export(newer := in_memory(shift=1), tmp_path / name)
    export(newer, tmp_path / "fresh" / name)
    assert (tmp_path / name).read_bytes() == (tmp_path / "fresh" / name).read_bytes()


def test_a_posterior_without_an_evidence_gives_a_whole_result(tmp_path):
    findings, posterior, about = parts(diagnostics={"method": "emcee", "notes": ["A remark."]})
    bare = replace(posterior, log_evidence=np.nan, log_evidence_error=np.nan, trace=None)
    result = Result.from_findings(findings, bare, about)
    assert "A remark." in result._repr_html_() and "convergence" not in result.figures()
    assert compare(result, in_memory())["log_bayes_factor"] is None
    assert not list(Difference(result, in_memory()).disagreements())
    export(result, tmp_path / "out.h5")
    with h5py.File(tmp_path / "out.h5") as file:
        assert np.isnan(file["log_evidence"][()]) and file["sampler"][()] == b"emcee"


def test_a_notebook_shows_a_users_text_as_text():
    odd = "<i>x</i>"
    html = in_memory(odd, events={odd: (0.95, 0.5)}, models={"mass": odd})._repr_html_()
    assert "<i>" not in html and html.count("&lt;i&gt;x") >= 3 and "alpha" in html


def test_reading_a_result_imports_neither_figures_nor_numba():
    code = "import sys, gwcensus.results.export; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"gwcensus.report", "matplotlib", "numba"} & set(loaded)
