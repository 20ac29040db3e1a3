import csv
import json
from pathlib import Path

import pytest
from published.service import ZENODO, md5

from gwcensus.catalog.table import read_events
from gwcensus.errors import InputError

TABLE = Path("events.csv")
O1, O3, O4A = 1126259462.4, 1240000000.0, 1380000000.0
LOUD = {"gstlal": (0.99, 1e-5)}


def add(service, catalog, name, gps, searches=LOUD, labels=("C00:Mixed",), **options):
    address = service.publish("11", f"{catalog}-{name}.hdf5", (catalog + name).encode())
    service.add(
        catalog, name, gps, searches=searches, runs=dict.fromkeys(labels, address), **options
    )


@pytest.fixture(autouse=True)
def catalogs(service):
    add(service, "GWTC-1-confident", "GW150914", O1, {"pycbc": (1.0, 1e-7)}, version=3)
    # Measured again but not searched for, with an address of the form that Zenodo has given up.
    service.publish("6513631", "again_cosmo.h5", b"again")
    former = f"{ZENODO}/api/files/ecf41927-9275/again_cosmo.h5"
    service.add("GWTC-2.1-confident", "GW150914", O1, 4, runs={"C01:Mixed": former})
    several = {"MBTA": (0.3, 23), "gstlal": (0.6, 1.8), "pycbc_broad": (0.9, 0.5)}
    add(service, "GWTC-3-confident", "GW190401_000000", O3, several)
    add(service, "GWTC-3-confident", "GW190402_000000", O3 + 100, {"mbta": (0.6, 140)})
    add(service, "GWTC-3-confident", "GW190403_000000", O3 + 200, mass=(20, 3.2))
    add(service, "GWTC-4.0", "GW230518_000000", 1368449966.0)
    add(service, "GWTC-4.0", "GW230901_000000", O4A, labels=("C00:Mixed", "C00:NRSur7dq4"))
    service.add("GWTC-4.0", "GW230902_000000", O4A + 100, searches=LOUD)


def events():
    return {event.name: event for event in read_events(TABLE)}


def edit(old, new):
    assert old in TABLE.read_text()
    TABLE.write_text(TABLE.read_text().replace(old, new, 1))


def test_a_cumulative_catalog_has_the_lvks_cuts(service, command):
    service.busy = 2
    said = command("import", "GWTC-4")
    first, marginal, late = events().values()
    assert first.source == f"{service.address}/api/records/6513631/files/again_cosmo.h5/content"
    assert (first.md5, first.size, first.label) == (md5(b"again"), 5, "C01:Mixed")
    assert (first.gps, first.far, first.p_astro, first.search) == (O1, 1e-7, 1, "pycbc")
    assert (marginal.p_astro, marginal.search, marginal.far) == (0.6, "gstlal", 0.5)
    assert marginal.searches == (("gstlal", 0.6, 1.8), ("mbta", 0.3, 23), ("pycbc", 0.9, 0.5))
    assert (late.label, late.p_astro_bound) == ("C00:NRSur7dq4", True)
    for line in (
        "GW190402_000000: its FAR is 140",
        "GW190403_000000: its lighter body may be as light as 2.7",
        "GW230518_000000: it lies outside the runs",
        "disables their rows (1):\n  GW230902_000000",
    ):
        assert line in said
    assert not any("GW190402" in path for path in service.requests)
    assert sum(path == "/api/records/11" for path in service.requests) == 1


def test_cuts_and_the_order_of_searches(command):
    command("import", "GWTC-3-confident", "--min-p-astro", 0.7, "--search", "PyCBC,mbta")
    assert {name: e.search for name, e in events().items()} == {
        "GW190401_000000": "pycbc",
        "GW190403_000000": "gstlal",
    }
    command("import", "GWTC-3-confident", "--max-mass", 25)
    assert list(events()) == ["GW190403_000000"]
    command("import", "GWTC-3-confident", "--forget")
    assert len(events()) == 3


def test_an_update_adds_one_row_and_repeats_the_cuts(service, command):
    command("import", "GWTC-4", "--max-far", 0.1)
    before = TABLE.read_text()
    assert "Added" not in command("import", "GWTC-4")
    assert TABLE.read_text() == before
    add(service, "GWTC-4.0", "GW230903_000000", O4A + 200)
    assert "Added (1):\n  GW230903_000000" in command("import", "GWTC-4", "--dry-run")
    assert TABLE.read_text() == before
    command("import", "GWTC-4")
    assert TABLE.read_text().splitlines()[:-1] == before.splitlines()


def test_a_newer_version_replaces_what_describes_the_older(service, command):
    command("import", "GWTC-4")
    rows = list(csv.reader(TABLE.read_text().splitlines()))
    for row in rows[1:]:
        row += ["sha256", "My notes"] if row[0] == "name" else ["", 'odd; "really"']
    rows[4][-2] = "a" * 64
    with TABLE.open("w", encoding="utf-8-sig") as file:  # as a spreadsheet may save it
        csv.writer(file, delimiter=";").writerows([*rows, ["# my comment"]])
    add(service, "GWTC-4.1", "GW230901_000001", O4A + 0.1, {"pycbc": (0.8, 0.2)}, version=2)
    add(service, "GWTC-4.1", "GW230902_000000", O4A + 100, version=2)
    said = command("import", "GWTC-4.1")
    event = events()["GW230901_000000"]
    assert event.searches == (("pycbc", 0.8, 0.2),)
    assert (event.sha256, event.md5) == (None, md5(b"GWTC-4.1GW230901_000001"))
    assert "p_astro >0.99 -> 0.8; search gstlal -> pycbc; far 1e-05 -> 0.2" in said
    assert "GW230902_000000" in events()
    text = TABLE.read_text()
    assert (text[0], text.count('"odd; ""really"""'), "# my comment\n" in text) == (
        "\ufeff",
        4,
        True,
    )
    assert "newer GWTC-4.1" in command("import", "GWTC-4.0")
    assert events()["GW230901_000000"] == event


def test_the_users_edits_survive(service, command):
    command("import", "GWTC-4")
    edit("C00:NRSur7dq4,", "C00:Mine,")
    edit(",0.6,gstlal", ",0.55,gstlal")
    edit(",imported", ",Imported")
    edit("\nGW150914", "\n#GW150914")
    for _ in range(2):
        said = command("import", "GWTC-4")
        assert [(e.p_astro, e.label) for e in events().values()] == [
            (0.55, "C00:Mixed"),
            (1, "C00:Mine"),
        ]
        assert "your p_astro, 0.55 gstlal; the catalog has 0.6 gstlal" in said
        assert "GW150914: you have put a # before it" in said


def test_an_event_that_comes_to_fail_the_cuts_is_disabled_unless_put_back(service, command):
    command("import", "GWTC-4")
    add(service, "GWTC-4.0", "GW230901_000000", O4A, {"gstlal": (0.5, 3)})
    assert "GW230901_000000: its FAR is 3" in command("import", "GWTC-4")
    assert "GW230901_000000" not in events()
    edit("#GW230901", "GW230901")
    assert "but you use it" in command("import", "GWTC-4")
    assert "GW230901_000000" in events()


def test_a_catalog_that_only_measures_again_leaves_the_significance(command):
    command("import", "GWTC-1-confident", "--max-far", 1)
    command("import", "GWTC-2.1-confident")
    (event,) = events().values()
    assert (event.far, event.p_astro, event.label) == (1e-7, 1, "C01:Mixed")


def test_a_typed_table_is_only_filled_in(command):
    Path("mine.h5").touch()
    TABLE.write_text("Title\nName,Catalog,P astro,Source\nGW150914,O1,0.9,mine.h5\n")
    command("import", "GWTC-1-confident")
    (event,) = events().values()
    assert (event.catalog, event.p_astro, event.source, event.md5) == ("O1", 0.9, "mine.h5", None)
    assert (event.gps, event.search, event.significance("PyCBC").p_astro) == (O1, None, 1)
    assert TABLE.read_text().startswith("Title\nName,Catalog,P astro,Source,")


def saved_forms(service):
    listed = [e for events in service.catalogs.values() for e in events.values()]
    figures = [key for key in listed[0] if key.startswith(("far", "p_astro", "mass"))]
    nested = [
        {"name": e["commonName"], "shortName": "", "gps": e["GPS"], "version": e["version"]}
        | {"catalog": e["catalog.shortName"]}
        for e in listed
    ]
    flat = [row | {key: e[key] for key in figures} for row, e in zip(nested, listed, strict=True)]
    with_figures = [
        row
        | {
            "default_parameters": [
                {"name": key, "best": e[key], "lower_error": e.get(f"{key}_lower")}
                for key in ("far", "p_astro", "mass_1_source", "mass_2_source")
            ]
        }
        for row, e in zip(nested, listed, strict=True)
    ]
    lines = [",".join("" if v is None else str(v) for v in row.values()) for row in flat]
    return {
        "v1": json.dumps({"events": dict(enumerate(listed))}),
        "wrapped": json.dumps({"meta": {}, "data": dict(enumerate(listed))}),
        "v2": json.dumps({"results": with_figures, "next": None}),
        "bare v2": json.dumps({"results": nested, "next": None}),
        "csv": "\n".join([",".join(flat[0]), *lines]),
    }


@pytest.mark.parametrize("form", ["v1", "wrapped", "v2", "bare v2", "csv"])
def test_every_saved_form_gives_what_the_service_gives(service, command, form):
    cuts = "--max-far", 1, "--min-mass", 3
    command("import", *service.catalogs, *cuts, "-o", "live.csv")
    Path("saved.txt").write_text(saved_forms(service)[form])
    command("import", "saved.txt", *cuts)
    assert TABLE.read_text() == Path("live.csv").read_text()
    with pytest.raises(InputError, match=r"gwcensus import saved\.txt") as caught:
        read_events(Path("saved.txt"))
    assert len(caught.value.problems) == 1


def test_without_the_service_the_best_p_astro_is_named_as_such(service, command):
    Path("saved.csv").write_text(saved_forms(service)["csv"])
    catalogs, service.catalogs = service.catalogs, {}
    said = command("import", "saved.csv", "--max-far", 1)
    assert all(words in said for words in ("biased upwards", "answered 404", "Need a source"))
    assert "GW190401_000000,GWTC-3-confident,0.9,best," in TABLE.read_text()
    service.catalogs = catalogs
    command("import", "saved.csv")
    complete, service.requests = TABLE.read_text(), []
    assert events()["GW190401_000000"].p_astro == 0.6
    command("import", "saved.csv", "--offline")
    assert (TABLE.read_text(), service.requests) == (complete, [])
    assert "Kept" not in command("import", "saved.csv")


OGC = f"""# Number, Name, GpsTime, Obs, Triggered, Pastro, IFAR, SNR_H
1  GW150914_095045  {O1 + 0.03}  HL  HL  1.0  10000.0  19.9
2  GW170101_000000  1167000000.5  HL  HL  0.7  0.25  6.1
3  GW170102_000000  1167100000.5  HL  HL  -1.0  100.0  16.1
"""


def test_another_search_adds_its_figures_and_its_own_events(command):
    command("import", "GWTC-1-confident")
    Path("4OGC_top.txt").write_text(OGC)
    assert "GW170102_000000" in command("import", "4OGC_top.txt").split("no samples")[1]
    both, own = events().values()
    assert (both.search, both.far, both.significance("OGC")) == ("pycbc", 1e-7, ("ogc", 1, 1e-4))
    assert (own.search, own.catalog, own.p_astro, own.far) == ("OGC", "4-OGC", 0.7, 4)
    assert own.file_name == "GW170101_000000-PYCBC-POSTERIOR-IMRPhenomXPHM.hdf"


@pytest.mark.parametrize(
    ("words", "files", "message"),
    [
        (["GWTC-4.2"], {}, "no such catalog. Did you mean 'GWTC-4"),
        (["absent.csv"], {}, "No such file"),
        (["GWTC-3", "--runs", "o3"], {}, "Did you mean 'O3'"),
        (["GWTC-3", "--min-p-astro", "50"], {}, "between 0 and 1"),
        (["GWTC-3", "--search", "gstlall"], {}, "Did you mean 'gstlal'"),
        (["GWTC-3", "--max-far", "0"], {}, "no event passes"),
        (["GWTC-3", "-o", "a.csv"], {"a.csv": "my,data\n1,2\n"}, "not an event table"),
        (["a.txt", "--min-mass", "3"], {"a.txt": OGC}, "lists no masses"),
        (["a.txt"], {"a.txt": OGC.replace("0.7", "70")}, "row 3: p_astro is 70"),
        (["a.txt"], {"a.txt": OGC.replace("GW170101", "=A1")}, "cannot be the name"),
        (["a.json"], {"a.json": '{"files": []}'}, "not a catalog"),
        (["a.json"], {"a.json": '{"events": '}, "JSON is broken"),
        (
            ["a.txt", "-o", "b.csv"],
            {"a.txt": OGC, "b.csv": "name,catalog,p_astro,source\nGW150914,O1,1,a.h5\n"},
            "give its row a gps",
        ),
    ],
)
def test_refusals_change_no_file(command, words, files, message):
    for name, text in files.items():
        Path(name).write_text(text)
    with pytest.raises(InputError, match=message):
        command("import", *words)
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_one_page_of_several_is_refused(service, command):
    page = json.loads(saved_forms(service)["v2"]) | {"next": "?page=2", "results_count": 30}
    Path("page.json").write_text(json.dumps(page))
    with pytest.raises(InputError, match="only part of a list"):
        command("import", "page.json")


def test_the_lvks_cuts_on_gwoscs_export_give_its_69_events(real_data, command):
    saved = real_data / "catalogs/gwosc_v2_event-versions.csv"
    command("import", saved, "--offline", "--max-far", 1, "--min-mass", 3, "--runs", "O1,O2,O3")
    names = {line.split(",")[0] for line in TABLE.read_text().splitlines() if line[0] == "G"}
    assert names == {path.stem for path in (real_data / "gwtc3").glob("GW*")}


@pytest.mark.parametrize(
    ("name", "count"), [("catalogs/4OGC_top.txt", 91), ("formats/IAS_O3a_metadata.json", 10)]
)
def test_the_searches_real_tables(real_data, command, name, count):
    command("import", real_data / name)
    assert len(events()) == count
    with pytest.raises(InputError, match="gwcensus import"):
        read_events(real_data / name)
