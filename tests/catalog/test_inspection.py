import json

import numpy as np
import pytest

from gwcensus.catalog.inspection import inspect
from gwcensus.catalog.readers import read_posterior
from gwcensus.catalog.redundancy import check_agreement
from gwcensus.errors import InputError

LVK = {"mass_prior": "detector_flat", "distance_prior": "euclidean"}
OGC = {"mass_prior": "source_flat", "distance_prior": "comoving", "spin_prior": "isotropic"}


@pytest.mark.parametrize(("low", "as_stored"), [(10, False), (1, True)])
def test_medians_are_under_the_reference_unless_outside_it(cosmology, tmp_path, low, as_stored):
    rng = np.random.default_rng(1)
    mass, q, z = rng.uniform([low, 0.5, 0.1], [2 * low, 1, 0.101], (20_000, 3)).T
    header = "mass_1 mass_ratio redshift prior"
    np.savetxt(tmp_path / "a", np.c_[mass, q, z, np.ones_like(z)], header=header)
    found = json.loads(json.dumps(inspect(tmp_path / "a", cosmology)))
    assert (found["format"], found["samples"]) == ("plain table", 20_000)
    assert found["medians_as_stored"] is as_stored
    # The reference weights m1 by m1.
    expected = low * (1.5 if as_stored else np.sqrt(2.5))
    assert found["medians"]["mass_1"] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("formats/GW170608_GWTC-1.hdf5", [0.693, 0.035, 0.068]),
        ("o1o2/H1L1V1-EXTRACT_POSTERIOR_170608_02H_01M_16UTC-8-1.hdf", [0.639, 0.088, 0.066]),
        ("formats/GW170608.npy", [0.770, 0.041, 0.084]),
    ],
)
def test_three_releases_of_gw170608(real_data, cosmology, name, expected):
    medians = inspect(real_data / name, cosmology)["medians"]
    found = [medians[key] for key in ("mass_ratio", "chi_eff", "redshift")]
    assert found == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize(
    ("pattern", "refusal", "options", "as_stored"),
    [
        ("GW170817_*", "several", {"label": "IMRPhenomPv2NRT_lowSpin_posterior"}, True),
        ("lalinference_*", "mass_prior is unknown", LVK, True),
        ("bilby_injection_*", "Uniform on luminosity_distance", None, None),
        ("bilby_2.0.1_*", "chirp mass fixed", None, None),
        ("pesummary_*", "no masses", None, None),
        ("lvk_injections_*", "holds injections", None, None),
    ],
)
def test_other_real_files(real_data, cosmology, pattern, refusal, options, as_stored):
    (path,) = (real_data / "formats").glob(pattern)
    with pytest.raises(InputError, match=refusal):
        inspect(path, cosmology)
    if options:
        assert inspect(path, cosmology, **options)["medians_as_stored"] is as_stored


def test_4ogc_is_known_by_its_name_and_parameters(real_data, cosmology, tmp_path):
    (path,) = (real_data / "formats").glob("GW200210_*")
    assert inspect(path, cosmology).items() >= OGC.items()
    for name in "mine.hdf", "GW190521_030229-PYCBC-POSTERIOR-XPHM.hdf":
        (tmp_path / name).symlink_to(path)
        with pytest.raises(InputError, match="mass_prior is unknown"):
            inspect(tmp_path / name, cosmology)


def test_the_ias_feather_release_is_not_weighted_twice(real_data, cosmology, tmp_path):
    (real,) = (real_data / "formats").glob("*.feather")
    assert inspect(real, cosmology)["distance_prior"] == "source_frame"
    (path := tmp_path / "LVCPrior" / real.name).parent.mkdir()
    path.symlink_to(real)
    with pytest.raises(InputError, match=r"spin_prior is unknown.*flat_chi_eff_precessing"):
        inspect(path, cosmology)
    stored = read_posterior(path).columns
    assert "weights" not in stored
    # The group's own table gives 68 (+28, -18) for this prior, and 58 for the Euclidean one.
    assert np.quantile(stored["mass_1_source"], [0.05, 0.5, 0.95]) == pytest.approx(
        [50, 68, 96], abs=1
    )


def test_the_columns_that_bilby_derives_agree(real_data, cosmology):
    stored = read_posterior(real_data / "formats/bilby_2.0.1_injection_result.hdf5").columns
    assert stored.keys() >= {"spin_1x", "in_plane_1", "chi_eff", "total_mass_source"}
    theta = {name: stored[name] for name in ("mass_ratio", "redshift")}
    theta["mass_1"] = stored["mass_1_source"]
    check_agreement(stored, theta, cosmology)
    with pytest.raises(InputError, match="spin_1z contradicts"):
        check_agreement(stored | {"spin_1z": stored["spin_1z"] + 0.1}, theta, cosmology)
