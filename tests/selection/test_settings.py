import pytest
from pydantic import ValidationError

from gwcensus.config.selection import RUNS, Coverage, Selection

H1 = {"H1": {"psd": "noise.txt"}}


@pytest.mark.parametrize(
    "injections", ["a.h5", {"file": "a.h5"}, ["a.h5"], [{"file": "a.h5"}]], ids=str
)
def test_every_spelling_of_one_file_is_the_same(injections):
    [block] = Selection(injections=injections).injections
    assert block.file.name == "a.h5"


@pytest.mark.parametrize(
    "data",
    [
        {"simulate": {}},
        {"simulate": {"runs": {"mine": {"days": 3, "detectors": H1}}}},
        {"injections": [{"file": "a.h5", "runs": "O1", "mass_range": [2, 100]}, "b.h5"]},
    ],
)
def test_settings_survive_json(data):
    selection = Selection.model_validate(data)
    assert Selection.model_validate(selection.model_dump(mode="json")) == selection


def test_default_simulation_covers_o1_and_o2():
    spans = [(name, *RUNS[name]) for name in ("O1", "O2")]
    expected = Coverage((2, 100), None, spans, pytest.approx(166.6 / 365.25))
    assert Selection(simulate={}).coverage() == expected


def test_sets_cover_the_sources_of_all_and_the_runs_of_any():
    first = {"file": "a", "runs": ["O1"], "mass_range": [1, 80], "max_redshift": 3, "days": 365.25}
    second = {"file": "b", "runs": ["O2"], "mass_range": [2, 100], "max_redshift": 2}
    spans = [(name, *RUNS[name]) for name in ("O1", "O2")]
    assert Selection(injections=[first, second]).coverage() == Coverage((2, 80), 2, spans, None)
    assert Selection(injections=[first, "c"]).coverage().spans is None


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({}, "exactly one of"),
        ({"injections": "a", "simulate": {}}, "exactly one of"),
        ({"injections": {"file": "a", "runs": ["o3"]}}, "Did you mean 'O3'"),
        ({"injections": {"file": "a", "mass_range": [100, 2]}}, "not a range"),
        ({"injections": [{"file": "a", "runs": "O3"}, {"file": "b", "runs": "O3a"}]}, "overlap"),
        ({"simulate": {"mass_range": [0.1, 100]}}, "1 to 1000"),
        ({"simulate": {"mass_range": [400, 900], "low_frequency": 100}}, "merges below"),
        ({"simulate": {"draws": 10**12}}, "less than or equal"),
        ({"simulate": {"runs": {"a": {"days": 1, "detectors": {"H1": "x.txt"}}}}}, "psd: FILE"),
        ({"simulate": {"runs": {"a": {"days": 1, "detectors": {"H1": {}}}}}}, "exactly one of"),
    ],
)
def test_one_mistake_gives_one_error(data, words):
    with pytest.raises(ValidationError, match=words) as caught:
        Selection.model_validate(data)
    assert caught.value.error_count() == 1
