import numpy as np
import pytest
from arro3.core import Array, Table
from arro3.io import write_ipc

from gwcensus.catalog.event import Event
from gwcensus.catalog.reweight import prepare
from gwcensus.errors import InputError


def feather(path, binary, suffix="", **extra):
    columns = {"m1": binary["mass_1"], "m2": binary["mass_2"], **extra}
    columns["d_luminosity"] = binary["luminosity_distance"]
    for i in "12":
        across = binary[f"a_{i}"] * np.sin(binary[f"tilt_{i}"])
        columns |= {f"s{i}x{suffix}": 0.6 * across, f"s{i}y{suffix}": 0.8 * across}
        columns[f"s{i}z"] = binary[f"a_{i}"] * np.cos(binary[f"tilt_{i}"])
    path.parent.mkdir(parents=True, exist_ok=True)
    write_ipc(Table.from_pydict({k: Array.from_numpy(v) for k, v in columns.items()}), str(path))
    return path


@pytest.mark.parametrize(
    ("folder", "suffix", "distance", "spin"),
    [
        ("IASPrior", "", "euclidean", "flat_chi_eff_precessing"),
        ("IASPriorComovingVT/GW1/run_0", "_n", "source_frame", "flat_chi_eff_precessing"),
        ("LVCPriorComovingVT", "", "source_frame", "isotropic"),
    ],
)
def test_the_folder_names_the_prior(binary, load, tmp_path, folder, suffix, distance, spin):
    samples = load(feather(tmp_path / folder / "samples.feather", binary, suffix))
    assert (samples.info["distance_prior"], samples.info["spin_prior"]) == (distance, spin)
    np.testing.assert_allclose(samples.columns["mass_1"], binary["mass_1_source"], rtol=1e-5)
    np.testing.assert_allclose(samples.columns["a_2"], binary["a_2"])


def test_a_download_takes_the_folder_of_its_address(binary, cosmology, tmp_path):
    event = Event("GW1", source="https://example.org/LVCPrior/a.feather")
    path = feather(tmp_path / "IASPrior" / "a.feather", binary)
    assert prepare(path, event, cosmology, 1).info["spin_prior"] == "isotropic"


def test_only_a_samplers_weights_are_applied(binary, load, tmp_path):
    folder, values = tmp_path / "LVCPrior", binary["a_1"]
    plain = load(feather(folder / "a", binary)).weight
    np.testing.assert_array_equal(
        load(feather(folder / "b", binary, cosmo_weight=values)).weight, plain
    )
    weighted = load(feather(folder / "c", binary, weights=values)).weight
    np.testing.assert_allclose(weighted, plain * values / values.mean())


def test_refusals(binary, load, tmp_path):
    with pytest.raises(InputError, match="mass_prior is unknown"):
        load(path := feather(tmp_path / "a", binary))
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match="truncated"):
        load(path)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("m1 m2 range", "luminosity_distance, .*d_L"),
        ("m1 second distance", "mass_2, m2"),
        ("first second distance", "mass_1, m1, chirp_mass"),
    ],
)
def test_a_refusal_lists_the_names_that_would_do(load, tmp_path, header, names):
    values = np.random.default_rng(1).uniform(20, 30, (50, 3))
    np.savetxt(tmp_path / "a", values, header=header.replace("m1 m2", "m1_det m2_det"))
    with pytest.raises(InputError, match=names):
        load(tmp_path / "a")
