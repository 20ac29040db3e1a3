"""A table in memory, or a bare path, gives what the same table gives as a row's file."""

import numpy as np
import pandas as pd
import pytest
from catalog.writers import gwpopulation, gwtc1, hdf5, records, without

from gwcensus.catalog.reweight import prepare_source
from gwcensus.errors import InputError

CONTAINERS = {
    "mapping": dict,
    "lists": lambda table: {name: values.tolist() for name, values in table.items()},
    "frame": lambda table: pd.DataFrame(table | {"note": "x", 7: 0}).rename(index=lambda i: -i),
    "structured": records,
}


@pytest.fixture
def table(binary):
    return {name: values.copy() for name, values in gwpopulation(binary).items()}


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_table_equals_its_file(container, table, load, cosmology, tmp_path):
    expected = load(hdf5(tmp_path / "a", table))
    found = prepare_source(CONTAINERS[container](table), "GW1", cosmology, 1)
    np.testing.assert_equal(found.columns, expected.columns)
    np.testing.assert_array_equal(found.weight, expected.weight)
    assert found.drawn == expected.drawn
    assert found.info | {"sha256": None} == expected.info | {"sha256": None}


def test_the_digest_follows_the_content_alone(table, cosmology):
    def digest(source):
        return prepare_source(source, "GW1", cosmology, 1).info["sha256"]

    backwards = dict(reversed(table.items()))
    assert {digest(convert(backwards)) for convert in CONTAINERS.values()} == {digest(table)}
    assert digest(table | {"prior": 2 * table["prior"]}) != digest(table)


def test_the_callers_arrays_are_left_alone(table, cosmology):
    table["cos_tilt_1"][0] = 1 + 1e-7  # which is clipped
    before = {name: values.copy() for name, values in table.items()}
    samples = prepare_source(table, "GW1", cosmology, 1)
    np.testing.assert_equal(table, before)
    for values in table.values():
        assert values.flags.writeable
        assert not any(np.shares_memory(values, kept) for kept in samples.columns.values())


@pytest.mark.parametrize(
    "spoil",
    [
        lambda t: t | {"a_1": t["a_1"] + 0.5},
        lambda t: t | {"prior": t["prior"][1:]},
        lambda t: t | {"redshift": [b"far"] * 400},
        lambda t: t | {"weights": t["a_1"]},
        lambda t: t | {"mass_1": 30.0},
        lambda t: without(t, "prior"),
        lambda t: without(t, "mass_ratio"),
        lambda t: {name: values[:0] for name, values in t.items()},
    ],
)
def test_a_fault_gets_the_message_of_its_file(spoil, table, load, cosmology, tmp_path):
    with pytest.raises(InputError) as of_file:
        load(hdf5(tmp_path / "a", spoil(table)))
    with pytest.raises(InputError) as of_table:
        prepare_source(spoil(table), "GW1", cosmology, 1)
    assert str(of_table.value) == str(of_file.value).replace("GW1 (a)", "GW1 (in memory)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: np.ones((400, 8)), "no named columns"),
        (lambda t: None, "no named columns"),
        (lambda t: {}, "no masses"),
        (lambda t: t | {"a_1": np.ma.masked_greater(t["a_1"], 0.8)}, "a_1 is nan"),
        (lambda t: pd.DataFrame(t)[[*t, "prior"]], "prior appears more than once"),
    ],
)
def test_faults_that_only_memory_can_hold(spoil, message, table, cosmology):
    with pytest.raises(InputError, match=f"^GW1 .*{message}"):
        prepare_source(spoil(table), "GW1", cosmology, 1)


def test_a_bare_path(binary, load, cosmology, tmp_path):
    path = gwtc1(tmp_path / "a", binary)
    for source in (path, str(path)):
        np.testing.assert_equal(vars(prepare_source(source, "GW1", cosmology, 1)), vars(load(path)))
    with pytest.raises(InputError, match=r"GW1 \(b\): there is no such file"):
        prepare_source(tmp_path / "b", "GW1", cosmology, 1)
