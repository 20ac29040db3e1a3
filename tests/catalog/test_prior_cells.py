"""A prior cell that the file or its release contradicts is refused, unless the user insists."""

import json

import numpy as np
import pytest
from catalog.writers import LVK, bilby_json, gwtc1, lalinference, pesummary
from typer.testing import CliRunner

from gwcensus.catalog.table import read_events
from gwcensus.cli.files import app
from gwcensus.errors import InputError

EUCLIDEAN = {"luminosity_distance": "PowerLaw(alpha=2, minimum=10, maximum=10000)"}
LINEAR = {"luminosity_distance": ("PowerLaw", {"alpha": 1})}


@pytest.mark.parametrize(
    ("name", "write", "column", "cell"),
    [
        ("x_mixed_cosmo.h5", pesummary, "distance_prior", "comoving"),
        ("x_mixed_cosmo.h5", pesummary, "distance_prior", "euclidean"),
        ("x_mixed_nocosmo.h5", pesummary, "distance_prior", "source_frame"),
        ("x_mixed_nocosmo.h5", pesummary, "mass_prior", "source_flat"),
        ("IGWN-GWTC4p1-x.hdf5", pesummary, "distance_prior", "euclidean"),
        ("IGWN-GWTC5p0-x.hdf5", pesummary, "distance_prior", "euclidean"),
        ("renamed.h5", pesummary, "distance_prior", "comoving"),
        ("renamed.h5", lambda p, b: pesummary(p, b, **EUCLIDEAN), "distance_prior", "comoving"),
        ("a", gwtc1, "distance_prior", "comoving"),
        ("a", bilby_json, "mass_prior", "chirp_q_flat"),
        ("a", lambda p, b: bilby_json(p, b, **LINEAR), "distance_prior", "euclidean"),
    ],
)
def test_a_contradicted_cell_needs_force(binary, load, tmp_path, name, write, column, cell):
    path = write(tmp_path / name, binary)
    with pytest.raises(InputError, match=f"{column} is {cell}, but .*force:{cell}"):
        load(path, **LVK | {column: cell})
    info = load(path, **LVK | {column: f"force:{cell}"}).info
    assert info[column] == cell
    assert "overruling" in info["prior_origins"][column]


def test_the_refusal_explains_the_other_meaning_of_comoving(binary, load, tmp_path):
    with pytest.raises(InputError, match=r"gwpopulation_pipe.*source_frame"):
        load(pesummary(tmp_path / "x_cosmo.h5", binary), distance_prior="comoving")


def test_a_forced_prior_is_the_one_divided_out(binary, load, tmp_path):
    path = pesummary(tmp_path / "x_cosmo.h5", binary)
    ratio = load(path).weight / load(path, distance_prior="force:comoving").weight
    np.testing.assert_allclose(ratio, 1 + binary["redshift"], rtol=1e-5)


@pytest.mark.parametrize("cell", ["euclidean", "source_frame"])
def test_a_renamed_file_may_have_been_reweighted_or_not(binary, load, tmp_path, cell):
    path = pesummary(tmp_path / "renamed.h5", binary, **EUCLIDEAN)
    assert load(path, **LVK | {"distance_prior": cell}).info["distance_prior"] == cell


def test_a_file_that_says_nothing_takes_any_cell(binary, load, tmp_path):
    info = load(lalinference(tmp_path / "a", binary), **LVK | {"distance_prior": "comoving"}).info
    assert info["distance_prior"] == "comoving"


def test_force_in_the_event_table(binary, tmp_path):
    gwtc1(tmp_path / "a", binary)
    table = tmp_path / "events.csv"
    table.write_text("name,catalog,p_astro,source,distance_prior\nA,O1,1,a,Force: Comoving\n")
    assert read_events(table)[0].distance_prior == "force:comoving"
    table.write_text(table.read_text().replace("Comoving", "comovng"))
    with pytest.raises(InputError, match="Did you mean 'comoving'"):
        read_events(table)


@pytest.mark.parametrize("command", ["inspect", "classify"])
def test_force_on_the_command_line(binary, tmp_path, command):
    words = [command, str(gwtc1(tmp_path / "a", binary)), "--json", "--distance-prior"]
    assert isinstance(CliRunner().invoke(app, [*words, "comoving"]).exception, InputError)
    facts = json.loads(CliRunner().invoke(app, [*words, "force:comoving"]).stdout)
    assert facts.get("distance_prior") == "comoving" or facts["BBH"] == 1
