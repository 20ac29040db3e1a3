"""A column that changes what the samples mean is used, or the file is refused with the cause."""

import numpy as np
import pytest
from catalog.writers import (
    LVK,
    SPINS,
    bilby_hdf5,
    bilby_json,
    gwpopulation,
    hdf5,
    old_pesummary,
    pesummary,
    records,
    text,
    without,
)

from gwcensus.errors import InputError


def spelt(b, names):
    return {names.get(name, name): values for name, values in b.items()}


def detector_frame(b):
    return without(b, "mass_1_source", "mass_2_source", "redshift")


def rift(path, b):
    names = {"mass_1": "m1", "mass_2": "m2", "luminosity_distance": "distance"}
    return text(path, spelt(b, names), " ", "# ")


def pycbc(path, b):
    names = {"mass_1": "mass1", "mass_2": "mass2", "luminosity_distance": "distance"}
    return hdf5(path, {f"samples/{name}": values for name, values in spelt(b, names).items()})


def gwtc1(path, b):
    names = {f"mass_{i}": f"m{i}_detector_frame_Msun" for i in "12"}
    return hdf5(path, {"Overall_posterior": records(spelt(b, names))})


FORMATS = [rift, pycbc, gwtc1, bilby_hdf5, bilby_json, pesummary, old_pesummary, text, hdf5]


def assert_same(found, expected):
    assert found.columns.keys() == expected.columns.keys()
    for name, values in expected.columns.items():
        np.testing.assert_allclose(found.columns[name], values, rtol=1e-5)
    np.testing.assert_allclose(found.weight, expected.weight, rtol=1e-4)
    assert found.drawn == expected.drawn


def components(b, pattern="spin_{}{}"):
    spins = {}
    for i in "12":
        a, tilt, azimuth = b[f"a_{i}"], b[f"tilt_{i}"], np.arange(len(b["a_1"]))
        parts = np.sin(tilt) * np.cos(azimuth), np.sin(tilt) * np.sin(azimuth), np.cos(tilt)
        spins |= {pattern.format(i, x): a * part for x, part in zip("xyz", parts, strict=True)}
    return spins


@pytest.fixture
def same(load, tmp_path):
    """Assert that two sets of columns give the same samples in a format."""

    def same(write, found, expected):
        paths = write(tmp_path / "found", found), write(tmp_path / "expected", expected)
        assert_same(*(load(path, **LVK) for path in paths))

    return same


@pytest.mark.parametrize("write", FORMATS)
@pytest.mark.parametrize("pattern", ["a{}{}", "s{}{}", "spin{}{}", "spin_{}{}", "chi{}{}"])
def test_cartesian_spins_equal_polar_ones(binary, same, load, tmp_path, write, pattern):
    same(write, without(binary, *SPINS) | components(binary, pattern), binary)
    np.testing.assert_allclose(load(tmp_path / "found", **LVK).columns["a_1"], binary["a_1"])


def test_the_in_plane_part_of_a_spin_counts(binary, same):
    spins = {f"chi_{i}": binary[f"a_{i}"] * np.cos(binary[f"tilt_{i}"]) for i in "12"}
    spins |= {f"chi_{i}_in_plane": binary[f"a_{i}"] * np.sin(binary[f"tilt_{i}"]) for i in "12"}
    same(bilby_hdf5, without(binary, *SPINS) | spins, binary)


@pytest.mark.parametrize("name", ["a{}", "a_spin{}", "spin{}"])
def test_a_signed_spin_without_a_tilt_is_aligned(binary, same, load, tmp_path, name):
    spins = {"1": binary["a_1"], "2": binary["a_2"] - 0.4}  # only the second shows a sign
    rest = without(detector_frame(binary), *SPINS)
    signed, aligned = ({key.format(i): s for i, s in spins.items()} for key in (name, "a{}z"))
    same(rift, rest | signed, rest | aligned)
    theta = load(tmp_path / "found", **LVK).columns
    for i, spin in spins.items():
        np.testing.assert_allclose(theta[f"a_{i}"] * theta[f"cos_tilt_{i}"], spin)


def test_a_signed_spin_may_stand_beside_its_magnitude(binary, same):
    rest, spin = without(detector_frame(binary), *SPINS), binary["a_1"] - 0.4
    same(rift, rest | {"a1": np.abs(spin), "a_spin1": spin}, rest | {"a1z": spin})


@pytest.mark.parametrize("write", FORMATS)
@pytest.mark.parametrize("name", ["weights", "Weight", "logwt", "log_weight", "ln_weights"])
def test_rows_of_weight_zero_count_for_nothing(binary, same, write, name):
    heavy = binary["mass_1"] > 45
    weights = np.where(heavy, -3000, -np.inf) if name[0] == "l" else 0.3 * heavy
    same(write, binary | {name: weights}, {key: v[heavy] for key, v in binary.items()})


@pytest.mark.parametrize("write", FORMATS)
def test_weights_act_like_repeated_rows(binary, load, tmp_path, write):
    counts = 1 + (binary["mass_1"] > 45)
    weighted = load(write(tmp_path / "w", binary | {"log_weights": np.log(counts)}), **LVK)
    rows = {name: np.repeat(values, counts) for name, values in binary.items()}
    repeated = load(write(tmp_path / "r", rows), **LVK)
    assert weighted.weight @ weighted.columns["a_1"] == pytest.approx(
        repeated.weight @ repeated.columns["a_1"], rel=1e-9
    )


def test_source_frame_masses_alone(binary, same):
    names = {f"mass_{i}_source": f"m{i}_source" for i in "12"}
    same(rift, spelt(without(binary, "mass_1", "mass_2"), names), binary)


def test_pycbc_divides_the_first_mass_by_the_second(binary, same):
    m1, m2 = binary["mass_1"], binary["mass_2"]
    masses = {"mchirp": (m1 * m2) ** 0.6 / (m1 + m2) ** 0.2, "q": m1 / m2}
    same(pycbc, without(detector_frame(binary), "mass_1", "mass_2") | masses, binary)


def test_columns_that_repeat_others_may_be_rounded(binary, same):
    m1, m2 = binary["mass_1"], binary["mass_2"]
    spins = components(binary)
    chi_eff = (m1 * spins["spin_1z"] + m2 * spins["spin_2z"]) / (m1 + m2)
    extra = spins | {"q": m2 / m1, "mtotal": m1 + m2, "chi_eff": chi_eff, "logprior": m1}
    same(rift, binary | {name: values.round(2) for name, values in extra.items()}, binary)


CONTRADICTIONS = {
    "mass_1_source contradicts": lambda b: b | {"mass_1_source": b["mass_1"]},
    "mass_2_source contradicts": lambda b: without(b, "redshift") | {"mass_2_source": b["mass_2"]},
    "mass_ratio contradicts": lambda b: b | {"mass_ratio": b["a_1"] + 0.05},
    "chirp_mass_source contradicts": lambda b: b | {"chirp_mass_source": b["mass_1"]},
    "redshift contradicts": lambda b: b | {"luminosity_distance": b["luminosity_distance"] / 1e3},
    "cos_tilt_1 contradicts|tilt_1 contradicts": lambda b: b | {"cos_tilt_1": b["a_1"]},
    "spin_2z contradicts": lambda b: b | {"spin_2z": b["a_2"]},
    "spin_1x and spin_1y contradicts": lambda b: b | components(b) | {"spin_1x": b["a_2"]},
    "chi_eff contradicts": lambda b: b | {"chi_eff": b["a_2"]},
    "dist.* differ": lambda b: b | {"dist": 2 * b["luminosity_distance"]},
    "logdistance.* differ": lambda b: b | {"logdistance": np.log10(b["luminosity_distance"])},
    "weight.* differ": lambda b: b | {"weights": b["a_1"], "log_weight": b["a_2"]},
    "cosmo_weight looks like weights": lambda b: b | {"cosmo_weight": b["a_1"]},
    "prior column": lambda b: b | {"prior": b["a_1"]},
    "chi_p shows that the spins precess": lambda b: (
        without(b, *SPINS) | {"spin_1z": b["a_1"], "spin_2z": b["a_2"], "chi_p": b["a_1"] / 4}
    ),
}


@pytest.mark.parametrize("write", FORMATS)
@pytest.mark.parametrize("message", CONTRADICTIONS)
def test_contradictions_are_refused(binary, load, tmp_path, write, message):
    with pytest.raises(InputError, match=message):
        load(write(tmp_path / "a", CONTRADICTIONS[message](binary)), **LVK)


def test_a_ratio_that_may_be_upside_down_is_refused(binary, load, tmp_path):
    columns = without(detector_frame(binary), "mass_2") | {"q": binary["mass_1"] / binary["mass_2"]}
    with pytest.raises(InputError, match="may be m1/m2"):
        load(rift(tmp_path / "a", columns), **LVK)


def test_lalinference_masses_beside_only_a_redshift_have_no_known_frame(binary, load, tmp_path):
    columns = detector_frame(binary) | {"redshift": binary["redshift"]}
    with pytest.raises(InputError, match=r"frame of m1 is unclear"):
        load(rift(tmp_path / "a", without(columns, "luminosity_distance")), **LVK)


PLAIN_SPINS = ("a_1", "a_2", "cos_tilt_1", "cos_tilt_2")
PLAIN = {
    "spin_1x.*coordinates": lambda t, b: without(t, *PLAIN_SPINS) | components(b),
    "chi_eff.*coordinates": lambda t, b: without(t, *PLAIN_SPINS) | {"chi_eff": b["a_1"]},
    "spins are aligned": lambda t, b: t | {"cos_tilt_1": np.sign(t["cos_tilt_1"])},
    "prior.* differ": lambda t, b: t | {"ln_prior": b["a_1"]},
    "takes no weights": lambda t, b: t | {"log_weights": b["a_1"]},
    "mass_1 contradicts": lambda t, b: t | {"mass_1_detector": t["mass_1"]},
    "not Planck15's": lambda t, b: t | {"luminosity_distance": 0.9 * b["luminosity_distance"]},
}


@pytest.mark.parametrize("message", PLAIN)
def test_a_prior_column_of_doubtful_meaning_is_refused(binary, load, tmp_path, message):
    with pytest.raises(InputError, match=message):
        load(hdf5(tmp_path / "a", PLAIN[message](gwpopulation(binary), binary)))


def test_a_plain_table_may_carry_derived_columns(binary, load, tmp_path):
    table = gwpopulation(binary)
    extra = components(binary) | {
        "mass_1_detector": binary["mass_1"],
        "mass_2": binary["mass_2_source"],
        "luminosity_distance": binary["luminosity_distance"] * 0.998,  # LAL's Planck15
        "ln_prior": np.log(table["prior"]),
    }
    assert_same(load(hdf5(tmp_path / "a", table | extra)), load(hdf5(tmp_path / "b", table)))


def test_a_comma_among_decimal_points_is_not_guessed_at(binary, load, tmp_path):
    path = rift(tmp_path / "a", detector_frame(binary))
    path.write_text(path.read_text() + "40.5 30.5 1,046 0.5 0.5 1.5 1.5\n")
    with pytest.raises(InputError, match=r"distance is '1,046' in row 402"):
        load(path, **LVK)
