import json
import subprocess
import sys
from dataclasses import asdict, replace

import pytest

from gwcensus.catalog import table
from gwcensus.catalog.event import Event
from gwcensus.catalog.table import read_events
from gwcensus.errors import InputError

HEADER = "name,catalog,p_astro,source,gps\n"
A, B = "https://example.org/a.h5", "https://example.org/b.h5"
CLEAN = f"{HEADER}GW1,O1,0.71,{A},1126259462.4\nGW2,O2,1,{B},\n"
EVENTS = [
    Event("GW1", "O1", 0.71, source=A, gps=1126259462.4),
    Event("GW2", "O2", 1.0, source=B),
]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "events.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_events(tmp_path / "events.csv")

    return read


@pytest.fixture
def problems(read):
    def problems(text):
        with pytest.raises(InputError) as caught:
            read(text)
        return caught.value.problems

    return problems


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace("0.71", "0,71").replace("462.4", "462,4"),
        CLEAN.replace("0.71", '"0,71"'),
        CLEAN.replace(",", " , ").replace("O1", '"O1"'),
        CLEAN.replace("0.71", "71 %"),
        "My events, 2024;,,\n\n" + CLEAN.replace("\nGW2", '\n,,,,\n# an "open quote\nGW2'),
        "# name,catalog,p_astro,source,gps\n" + CLEAN,
        CLEAN.replace(HEADER, "Name,CATALOG,P astro,Source,GPS,Remark\n"),
        CLEAN.replace("gps", "gps,remark").replace("462.4", '462.4,"two\nlines, one cell"'),
        CLEAN.replace("\n", ",,\n"),
        "rank," + CLEAN.replace("GW1", "#N/A,GW1").replace("GW2", "#DIV/0!,GW2"),
    ],
)
def test_tables_as_people_save_them(read, text):
    assert [replace(event, row=0) for event in read(text)] == EVENTS


@pytest.mark.parametrize(
    ("cell", "value", "bound"),
    [
        (">0.99", 1, True),
        ("≥ 0.99", 1, True),
        (">=99.9%", 1, True),
        ("0.99", 0.99, False),
        ("0", 0, False),
        ("", None, False),
    ],
)
def test_p_astro(read, cell, value, bound):
    event = read(CLEAN.replace("0.71", cell))[0]
    assert (event.p_astro, event.p_astro_bound) == (value, bound)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.71", ">0.9", "only a bound of 0.99 or more"),
        ("0.71", "nan", "write a number"),
        ("0.71", "0,71", "more cells than the header"),
        ("1126259462.4", "1.12626E+09", "rounded"),
        ("1126259462.4", "150914", "GPS seconds"),
        ("O1", "", "catalog is blank"),
        ("O1", '"O1', "row 2 cannot be split"),
        (A, "ftp://example.org/a.h5", "must start with http"),
        (A, "absent.h5", "there is no file"),
        ("GW2", "gw1", "same name as row 2"),
        (B, A, "same file as row 2"),
        (f"{B},", f"{B},1126259462", "same GPS time as row 2"),
        ("gps", "gps_time", "'gps_time' looks like gps"),
        ("gps", "mass_prio", "looks like mass_prior"),
        ("gps", "gps,pastro", "p_astro appears more than once"),
        ("gps", "spin_prior", "no such prior"),
        ("gps", "md5", "32 hexadecimal digits"),
        ("catalog", "run", "no column catalog"),
        *[("GW1", name, "names files") for name in ("../x", "a\\b", ".x", "-x", "{x}", "a\x07b")],
        ("GW1", "x" * 101, "shorten"),
    ],
)
def test_one_fault_gives_one_problem(problems, old, new, message):
    (problem,) = problems(CLEAN.replace(old, new))
    assert message in problem
    assert problem.isprintable()


def test_all_problems_are_listed_by_row(problems):
    assert problems("Title\n" + CLEAN.replace("0.71", "52").replace("O2", "")) == (
        "events.csv, row 3 (GW1): p_astro is 52; it must lie between 0 and 1.",
        "events.csv, row 4 (GW2): catalog is blank; fill it in.",
    )


def test_unusable_files(problems, monkeypatch):
    assert "UTF-8" in problems(CLEAN.encode("utf-16"))[0]
    assert "no header" in problems("")[0]
    assert "no events" in problems(HEADER)[0]
    monkeypatch.setattr(table, "MAX_EVENTS", 1)
    assert "more than 1 events" in problems(CLEAN)[0]


def test_one_file_under_two_names(read, problems, tmp_path):
    for name, content in {"a": "xxy", "copy": "xxy", "other": "yxy"}.items():
        (tmp_path / name).write_text(content)
    local = CLEAN.replace(A, "a")
    assert len(read(local.replace(B, "other"))) == 2
    assert "same file as" in problems(local.replace(B, "./a"))[0]
    assert "same file content" in problems(local.replace(B, "copy"))[0]
    rows = f"name,catalog,p_astro,source,md5\n1,O1,1,{A},{'A' * 32}\n2,O1,1,{B},md5:{'a' * 32}"
    assert "same checksum" in problems(rows)[0]


@pytest.mark.parametrize("ending", ["", "?download=1", "/content"])
def test_published_name_of_an_address(ending):
    assert Event("x", source=f"https://example.org/files/a%20b.h5{ending}").file_name == "a b.h5"


def test_reading_the_table_imports_no_heavy_library():
    code = "import sys, gwcensus.catalog.table; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "astropy", "h5py", "scipy"} & set(modules)


def test_each_search_keeps_its_own_figures(read):
    header = "name,catalog,p_astro,source,Search,FAR,size,P astro GstLAL,far_gstlal,far PyCBC-broad"
    text = f'{header}\nGW1,O3,0.7,{A},gstlal,<1e-5,"232,963,344",70%,0.4,<1e-5\nGW2,O3,1,{B},,,,–\n'
    first, second = read(text)
    assert (first.search, first.far, first.size) == ("gstlal", 1e-5, 232963344)
    assert first.searches == (("gstlal", 0.7, 0.4), ("pycbc", None, 1e-5))
    assert first.significance("GstLAL").far == 0.4
    assert first.search_cells == {"p_astro_gstlal": 0.7, "far_gstlal": 0.4, "far_pycbc": 1e-5}
    assert second.significance("gstlal") is None
    assert {Event(**json.loads(json.dumps(asdict(first))))} == {first}


def test_columns_without_numbers_stay_notes(read, problems):
    header = "name,catalog,p_astro,source,p_astro_source,far,size,searcher\n"
    (event,) = read(f"{header}GW1,O3,0.7,{A},Table 1,1 per century,big,me\n")
    assert (event.searches, event.far, event.size, event.search) == ((), None, None, None)
    (problem,) = problems(f"{header}GW1,O3,0.7,{A},,-3,,\n")
    assert "far is -3" in problem


@pytest.mark.parametrize(
    "cell", ["1,126,259,462.4", "1.126.259.462,4", "1 126 259 462,4", "1'126'259'462.40"]
)
def test_gps_times_may_have_marks_between_thousands(read, cell):
    assert read(f'{HEADER}GW1,O1,1,{A},"{cell}"\n')[0].gps == 1126259462.4
