"""One set of samples, in every layout, must become the same weighted samples."""

import gzip
import pickle

import numpy as np
import pytest
from astropy.cosmology import Planck15
from catalog.writers import (
    LVK,
    bilby_hdf5,
    bilby_json,
    cartesian,
    gwpopulation,
    gwtc1,
    hdf5,
    lalinference,
    ln_prior,
    old_pesummary,
    pesummary,
    pycbc,
    swapped,
    text,
    without,
)

from gwcensus.catalog.readers import stored
from gwcensus.errors import InputError

RENAMED = {"remapped_params": [["srcmass1", "mass1"], ["srcmass2", "mass2"]]}
LAYOUTS = {
    "gwtc1": (gwtc1, {}),
    "pycbc": (pycbc, LVK),
    "pycbc_srcmass": (lambda p, b: pycbc(p, b, "srcmass{}", "_source"), LVK),
    "pycbc_renamed": (lambda p, b: pycbc(p, b, frame="_source", **RENAMED), LVK),
    "pycbc_unordered": (lambda p, b: pycbc(p, swapped(b)), LVK),
    "bilby_json": (bilby_json, {}),
    "bilby_gzip": (lambda p, b: bilby_json(p, b, gzip.open), {}),
    "bilby_hdf5": (bilby_hdf5, {}),
    "bilby_cartesian": (lambda p, b: bilby_hdf5(p, cartesian(b)), {}),
    "bilby_text": (lambda p, b: text(p, b, " "), LVK),
    "mixed_nocosmo.h5": (pesummary, {}),
    "old_pesummary": (old_pesummary, LVK),
    "lalinference": (lalinference, LVK),
    "plain_hdf5": (lambda p, b: hdf5(p, gwpopulation(b)), {}),
    "plain_csv": (lambda p, b: text(p, gwpopulation(b), comments="# "), {}),
    "plain_ln_prior": (ln_prior, {}),
    "plain_named_priors": (lambda p, b: text(p, without(gwpopulation(b), "prior")), LVK),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_samples(layout, binary, load, tmp_path):
    write, cells = LAYOUTS[layout]
    samples = load(write(tmp_path / layout, binary), **cells)
    expected = gwpopulation(binary)
    z = expected["redshift"]
    weight = Planck15.differential_comoving_volume(z).value / (1 + z) / expected.pop("prior")
    assert samples.columns.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(samples.columns[name], values, rtol=1e-5)
    np.testing.assert_allclose(samples.weight / samples.weight.sum(), weight / weight.sum(), 1e-4)
    assert samples.drawn == len(z)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_truncated_files_are_refused(layout, binary, load, tmp_path):
    write, cells = LAYOUTS[layout]
    path = write(tmp_path / layout, binary)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"GW1 .*(truncated|cut short)"):
        load(path, **cells)


@pytest.mark.parametrize("width", [11, 12])
def test_ias_columns(binary, load, tmp_path, width):
    m1, m2 = binary["mass_1"], binary["mass_2"]
    s1, s2 = (binary[f"a_{i}"] * np.cos(binary[f"tilt_{i}"]) for i in "12")
    array = np.zeros((len(m1), width), order="F")
    array[:, :4] = np.c_[(m1 * m2) ** 0.6 / (m1 + m2) ** 0.2, m1 * m2 / (m1 + m2) ** 2, s1, s2]
    array[:, 10] = binary["luminosity_distance"]
    np.save(tmp_path / "a.npy", array)
    samples = load(tmp_path / "a.npy")
    theta = samples.columns
    np.testing.assert_allclose(theta["mass_1"], binary["mass_1_source"], rtol=1e-5)
    np.testing.assert_allclose(theta["mass_ratio"], m2 / m1)
    np.testing.assert_allclose(theta["a_2"] * theta["cos_tilt_2"], s2)
    assert samples.info["spin_prior"] == "flat_chi_eff"


def test_file_weights_act_like_repeated_rows(binary, load, tmp_path):
    repeats = 1 + (binary["mass_1"] > 45)
    weighted = pycbc(tmp_path / "w", binary, extra={"logwt": np.log(repeats) - 5000})
    repeated = pycbc(tmp_path / "r", {k: np.repeat(v, repeats) for k, v in binary.items()})
    first, second = (load(path, **LVK) for path in (weighted, repeated))
    assert first.weight @ first.columns["mass_1"] == pytest.approx(
        second.weight @ second.columns["mass_1"], rel=1e-9
    )
    assert first.drawn == len(repeats)


def test_labels(binary, load, tmp_path):
    path = pesummary(tmp_path / "a_cosmo.h5", binary, ("C01:Mixed", "C01:SEOB"))
    assert load(path, label="C01:SEOB").info["label"] == "C01:SEOB"
    with pytest.raises(InputError, match="set label to one of: C01:Mixed, C01:SEOB"):
        load(path)
    with pytest.raises(InputError, match="Did you mean 'C01:Mixed'"):
        load(path, label="C00:Mixed")
    assert len(load(gwtc1(tmp_path / "b", binary), label="SEOBNRv3_posterior")) == 200
    with pytest.raises(InputError, match="no label 'prior'"):
        load(tmp_path / "b", label="prior")
    with pytest.raises(InputError, match="have no labels"):
        load(bilby_json(tmp_path / "c", binary), label="C01:Mixed")


def test_pesummary_distance_prior_follows_the_release_not_the_record(binary, load, tmp_path):
    recorded = {"luminosity_distance": "PowerLaw(alpha=2, minimum=10, maximum=10000, unit='Mpc')"}
    for name in ("x_mixed_cosmo.h5", "IGWN-GWTC4p0-1a-GW230601-combined_PEDataRelease.hdf5"):
        samples = load(pesummary(tmp_path / name, binary, **recorded))
        assert samples.info["distance_prior"] == "source_frame"
    with pytest.raises(InputError, match=r"distance_prior is unknown.*after reweighting"):
        load(pesummary(tmp_path / "renamed.h5", binary, **recorded))


def test_pesummary_priors_recorded_as_text(binary, load, tmp_path):
    path = pesummary(
        tmp_path / "own.h5",
        binary,
        mass_1="Uniform(minimum=5, maximum=100)",
        mass_2="Uniform(minimum=5, maximum=100)",
        a_1="Uniform(minimum=0, maximum=0.99, latex_label='$a_1$')",
        luminosity_distance="bilby.gw.prior.UniformComovingVolume(minimum=1.0, cosmology="
        'FlatLambdaCDM(name="Planck15", H0=67.7 km / (Mpc s), Om0=0.307, Tcmb0=2.725 K))',
    )
    assert [load(path).info[key] for key in LVK] == ["detector_flat", "comoving", "isotropic"]


UNIFORM = ("Uniform", {})


@pytest.mark.parametrize(
    ("changes", "column", "name"),
    [
        ({"chirp_mass": UNIFORM, "mass_ratio": UNIFORM}, "mass_prior", "chirp_q_flat"),
        ({"chirp_mass": UNIFORM}, "mass_prior", None),
        ({"tilt_1": UNIFORM}, "spin_prior", None),
        *[
            ({"luminosity_distance": prior}, "distance_prior", name)
            for prior, name in [
                (("UniformSourceFrame", {"cosmology": "Planck15_LAL"}), "source_frame"),
                (("UniformSourceFrame", {"cosmology": {"H0": 73.0, "Om0": 0.3075}}), None),
                (("PowerLaw", {"alpha": 1}), None),
            ]
        ],
    ],
)
def test_bilby_priors_are_named_or_refused(binary, load, tmp_path, changes, column, name):
    path = bilby_json(tmp_path / "a", binary, **changes)
    if name:
        assert load(path).info[column] == name
    else:
        with pytest.raises(InputError, match=f"{column} is unknown"):
            load(path)


def test_missing_and_fixed_spins_are_left_out(binary, load, tmp_path):
    whole = load(bilby_hdf5(tmp_path / "whole", binary))
    part = load(bilby_hdf5(tmp_path / "part", without(binary, "tilt_2") | {"a_1": [0.0] * 400}))
    assert part.columns.keys() == {"mass_1", "mass_ratio", "redshift", "a_2"}
    assert part.info["unavailable"]["a_1"] == "the file holds it fixed at 0"
    assert part.info["unavailable"]["cos_tilt_2"].startswith("the file lacks it")
    assert "tilt_2, tilt_spin2, spin2_polar" in part.info["unavailable"]["cos_tilt_2"]
    np.testing.assert_array_equal(part.weight, whole.weight)


def spoilt(b, name, value):
    return b | {name: np.where(np.arange(len(b[name])) == 2, value, b[name])}


REFUSED = {
    "mass_1 is nan in sample 3": lambda p, b: bilby_hdf5(p, spoilt(b, "mass_1", np.nan)),
    "a_2 is 1.5 in sample 3": lambda p, b: bilby_hdf5(p, spoilt(b, "a_2", 1.5)),
    "prior is 0 in sample 3": lambda p, b: hdf5(p, spoilt(gwpopulation(b), "prior", 0)),
    "mass ratio reaches 2": lambda p, b: hdf5(p, spoilt(gwpopulation(b), "mass_ratio", 2)),
    "must be in Mpc": lambda p, b: bilby_hdf5(p, spoilt(b, "luminosity_distance", 4e8)),
    "distance fixed": lambda p, b: bilby_hdf5(p, b | {"luminosity_distance": [400.0] * 400}),
    "no distance": lambda p, b: bilby_hdf5(p, without(b, "luminosity_distance", "redshift")),
    "lacks one or both masses": lambda p, b: bilby_hdf5(p, without(b, "mass_2", "mass_2_source")),
    "differ in length": lambda p, b: bilby_hdf5(p, b | {"a_1": b["a_1"][1:]}),
    "it has 3 samples": lambda p, b: bilby_hdf5(p, {k: v[:3] for k, v in b.items()}),
    "has the shape": lambda p, b: pycbc(p, {k: v.reshape(2, -1) for k, v in b.items()}),
    "frame is unknown": lambda p, b: pycbc(p, b, remapped_params=[["m/(1+redshift)", "mass1"]]),
    "frame of mass_1 is unclear": lambda p, b: text(p, without(b, "mass_1_source")),
    "takes no weights": lambda p, b: hdf5(p, gwpopulation(b) | {"weights": b["a_1"]}),
    "mass_prior is unknown": lalinference,
    "holds injections": lambda p, b: hdf5(p, gwpopulation(b) | {"total_generated": 1000}),
    "known format": lambda p, b: hdf5(p, {"strain": b["a_1"]}),
    "HTML page": lambda p, b: p.write_text("<!DOCTYPE html><h1>429</h1>"),
    "pickle": lambda p, b: p.write_bytes(pickle.dumps(b)),
    "Git LFS": lambda p, b: p.write_text("version https://git-lfs.github.com/spec/v1\n"),
    "empty": lambda p, b: p.touch(),
    "no such file": lambda p, b: None,
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_event_and_the_cause(message, binary, load, tmp_path):
    REFUSED[message](tmp_path / "a", binary)
    with pytest.raises(InputError, match=rf"^GW1 \(a\): .*{message}"):
        load(tmp_path / "a")


def test_an_array_of_objects_is_never_unpickled(load, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    np.save(tmp_path / "a.npy", np.full((20, 11), Trap()))
    with pytest.raises(InputError, match="Python objects"):
        load(tmp_path / "a.npy")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("layout", ["gwtc1", "pycbc", "old_pesummary", "lalinference"])
def test_the_sample_limit(layout, binary, load, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "MAX_SAMPLES", 399)
    with pytest.raises(InputError, match="more than 399 samples"):
        load(LAYOUTS[layout][0](tmp_path / "a", binary), **LVK)


def test_a_damaged_hdf5_index_is_refused(binary, load, tmp_path):
    path = gwtc1(tmp_path / "a", binary)
    path.write_bytes(path.read_bytes().replace(b"SNOD", bytes(4)))
    with pytest.raises(InputError, match=r"GW1 .*damaged"):
        load(path)
