import lalsimulation
import numpy as np
import pytest

from gwcensus.config.selection import Detector
from gwcensus.errors import InputError
from gwcensus.selection.noise import FREQUENCIES, inverse_psd


def test_psd_and_asd_files_match_the_curve_they_were_written_from(tmp_path):
    f = np.geomspace(10, 2000, 3000)
    psd = np.array([lalsimulation.SimNoisePSDaLIGOZeroDetHighPower(each) for each in f])
    np.savetxt(tmp_path / "psd.txt", np.c_[f, psd], header="frequency psd")
    np.savetxt(tmp_path / "asd.csv", np.c_[f, psd**0.5], delimiter=",")
    expected = inverse_psd(Detector(curve="aLIGOZeroDetHighPower"), 20) * (FREQUENCIES <= 2000)
    assert expected[FREQUENCIES == 20] > 0
    assert not expected[FREQUENCIES < 20].any()
    for detector in Detector(psd=tmp_path / "psd.txt"), Detector(asd=tmp_path / "asd.csv"):
        np.testing.assert_allclose(inverse_psd(detector, 20), expected, rtol=1e-3)


def test_arrays_and_repeated_frequencies_give_the_same_curve(tmp_path):
    f = np.geomspace(10, 2000, 3000)
    table = np.c_[f, 1e-46 * (1 + (50 / f) ** 4)]
    np.savetxt(tmp_path / "plain", table)
    np.savetxt(tmp_path / "rounded", table, fmt=["%.1f", "%.8e"])
    np.save(tmp_path / "columns.npy", np.repeat(table, 2, axis=0))
    np.save(tmp_path / "rows.npy", table.T)
    expected = inverse_psd(Detector(psd=tmp_path / "plain"), 20)
    for name, rtol in ("columns.npy", 1e-12), ("rows.npy", 1e-12), ("rounded", 0.02):
        np.testing.assert_allclose(inverse_psd(Detector(psd=tmp_path / name), 20), expected, rtol)


@pytest.mark.parametrize("array", [np.ones(2), np.ones((5, 3)), np.array([[{}, {}]])])
def test_other_arrays_are_refused(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match="two columns"):
        inverse_psd(Detector(psd=tmp_path / "a.npy"), 20)


def test_padding_means_no_sensitivity(tmp_path):
    (tmp_path / "psd").write_text("0 0\n30 0\n40 1e-46\n50 1e-46\n60 inf\n70 inf\n")
    expected = np.where((FREQUENCIES >= 40) & (FREQUENCIES <= 50), 1e46, 0)
    np.testing.assert_allclose(inverse_psd(Detector(psd=tmp_path / "psd"), 20), expected)


@pytest.mark.parametrize(
    ("kind", "text", "words"),
    [
        ("psd", "20 1e-23\n900 1e-23", "give it as 'asd'"),
        ("asd", "20 1e-46\n900 1e-46", "give it as 'psd'"),
        ("asd", "20 3.1\n900 0.8", "no detector.*in strain"),
        ("psd", "20 9.6\n900 0.64", "no detector.*in strain"),
        ("asd", "20 1e-31\n900 1e-31", "no detector.*in strain"),
        ("psd", "20 1e-92\n900 1e-92", "no detector.*in strain"),
        ("psd", "20 1e-46 1e-46\n900 1e-46 1e-46", "two columns"),
        ("psd", "<html>Not found</html>", "two columns"),
        ("psd", "", "two columns"),
        ("psd", "900 1e-46\n20 1e-46", "must increase"),
        ("psd", "20 nan\n900 1e-46", "NaN"),
        ("psd", "0.02 1e-46\n2 1e-46", "frequency in Hz"),
        ("psd", None, "No such file"),
    ],
)
def test_bad_files_are_refused(tmp_path, kind, text, words):
    path = tmp_path / "noise.txt"
    if text is not None:
        path.write_text(text)
    with pytest.raises(InputError, match=f"noise.txt.*{words}"):
        inverse_psd(Detector(**{kind: path}), 20)


def test_unknown_curve_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'aLIGOEarlyHighSensitivityP1200087'"):
        inverse_psd(Detector(curve="aLIGOEarlyHighSensitivity"), 20)
