from pathlib import Path

import h5py
import numpy as np
import pytest
from catalog.writers import pesummary
from published.service import md5
from workflow.miniature import Project, dry_jobs

import gwcensus
from gwcensus.config.project import load_config
from gwcensus.config.selection import RUNS, Selection
from gwcensus.errors import InputError
from gwcensus.pipeline.plan import draft_plan
from gwcensus.published.presets import PRESETS

LNPDRAW = "lnpdraw_mass1_source_mass2_source_redshift_spin1x_spin1y_spin1z_spin2x_spin2y_spin2z"


def mixture(runs, count=4000):
    """The bytes of an O4 mixture, with sources flat in masses, redshift and the cube of spins."""
    rng = np.random.default_rng(1)
    columns = {f"spin{i}{axis}": rng.uniform(-0.5, 0.5, count) for i in "12" for axis in "xyz"}
    light, heavy = np.sort(rng.uniform(2, 100, (2, count)), axis=0)
    columns |= {"mass1_source": heavy, "mass2_source": light, "redshift": rng.random(count)}
    columns[LNPDRAW] = np.full(count, np.log(2 / 98**2))
    columns["time_geocenter"] = rng.choice([RUNS[run][0] + 1.0 for run in runs], count)
    columns["o4a_gstlal_far"] = rng.uniform(0, 2, count)
    with h5py.File("mixture.h5", "w") as file:
        file["events"] = np.rec.fromarrays(list(columns.values()), names=list(columns))
        file.attrs.update(total_generated=1e5, total_analysis_time=3e7)
    return Path("mixture.h5").read_bytes()


def add_event(service, catalog, name, gps):
    rng = np.random.default_rng(int(gps))
    ranges = {"mass_1": (35, 40), "mass_2": (25, 30), "luminosity_distance": (500, 900)}
    ranges |= {"a_1": (0, 1), "a_2": (0, 1), "tilt_1": (0, 3), "tilt_2": (0, 3)}
    samples = {key: rng.uniform(*ends, 200) for key, ends in ranges.items()}
    content = pesummary(Path("samples.h5"), samples).read_bytes()
    address = service.publish("11", f"{name}_cosmo.h5", content)
    service.add(catalog, name, gps, searches={"gstlal": (0.9, 0.1)}, runs={"C01:Mixed": address})


def serve(service, name):
    preset = PRESETS[name]
    service.publish(preset.record, preset.injections, content := mixture(preset.choices.runs))
    for i, catalog in enumerate(preset.catalogs):
        add_event(service, catalog, f"GW19040{i}", RUNS["O3"][0] + 100.0 * (i + 1))
    return content


@pytest.mark.parametrize("name", PRESETS)
def test_each_catalog_gives_a_project_that_passes_every_check(service, command, name):
    content = serve(service, name)
    command("init", "new", "--catalog", name.lower())
    config = load_config(Path("new/config/config.yaml").absolute(), {}, Path("new").absolute())
    (injections,) = config.selections["lvk"].injections
    assert (injections.md5, injections.size) == (md5(content), len(content))
    plan = draft_plan(config, Path("new"))
    assert len(plan.project["events"]) == len(PRESETS[name].catalogs)
    assert not any(path.endswith("/content") for path in service.requests)


def test_a_failure_leaves_no_project(service, command):
    serve(service, "GWTC-3")
    del service.catalogs["GWTC-3-confident"]
    with pytest.raises(InputError, match="no such catalog"):
        command("init", "new", "--catalog", "GWTC-3")
    with pytest.raises(InputError, match="choose from GWTC-3"):
        command("init", "new", "--catalog", "GWTC-9")
    assert not Path("new").exists()


def test_inputs_are_downloaded_once_and_a_new_event_adds_only_its_own(service, command, tmp_path):
    serve(service, "GWTC-4")
    command("init", "new", "--catalog", "GWTC-4")
    project = Project(tmp_path / "new")
    assert "To download: 4 sample files and 1 injection file, 0." in project.run("inputs")
    add_event(service, "GWTC-4.0", "GW230901", RUNS["O4a"][0] + 100.0)
    command("import", "GWTC-4", "-o", "new/config/events.csv")
    said = project.run("-n", "inputs")
    assert "To download: 1 sample file, " in said
    assert {job.split("/")[0] for job in dry_jobs(said)} - {"inputs"} == {"prepare_events"}
    assert sum(path.endswith("/content") for path in service.requests) == 5


def test_the_library_reads_injections_from_an_address_or_a_mirror(service, tmp_path):
    service.publish("7", "found.hdf", content := mixture(["O3"]))
    url = f"{service.address}/api/records/7/files/found.hdf/content"
    add_event(service, "any", "GW1", 1.0)
    Path("samples.h5").rename("GW1_cosmo.h5")

    def analysis(checksum, **settings):
        selection = [{"url": url, "md5": checksum, "runs": "O3"}]
        return gwcensus.Analysis({"GW1": "GW1_cosmo.h5"}, selection, **settings)

    with pytest.raises(InputError, match="but the configuration says 0000"):
        analysis("0" * 32)
    Path("found.hdf").write_bytes(content)
    service.requests.clear()
    analysis(md5(content), mirror=tmp_path)
    assert not service.requests
    analysis(md5(content))
    assert len(service.requests) == 1


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("http://127.0.0.1/a.h5", "goes under 'url'"),
        ({"url": "http://127.0.0.1/a.h5", "runs": "O3"}, "needs 'md5'"),
        ({"url": "http://me:secret@127.0.0.1/a.h5"}, "no password"),
        ({"runs": "O3"}, "exactly one of 'file' and 'url'"),
    ],
)
def test_an_address_needs_its_checksum_and_runs(block, message):
    with pytest.raises(ValueError, match=message):
        Selection(injections=block)
