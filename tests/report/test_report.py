import re
from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib.text import Text
from results.synthetic import make

from gwcensus.report import contrasts, headlines, tables
from gwcensus.report.figures import density
from gwcensus.report.figures.gallery import CAPTIONS, gallery, save_figures
from gwcensus.report.latex import to_latex
from gwcensus.report.page import write_report
from gwcensus.results.labels import interval

ODD = "<i>$_^$&%#'"
SWITCH = "--config samples=released"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    shared = {"samples": "summary", "withheld": ["b"]}
    found = [
        make(project, "weighted", events={ODD: (0.8, 0.3), "b": (1.0, 1.0)}, **shared),
        make(
            project, "certain", events={ODD: (0.8, 1.0), "b": (1.0, 1.0)},
            marginal_events=False, shift=1, **shared,
        ),
    ]  # fmt: skip
    save_figures(found, project / "results/figures", processes=2)
    write_report(found, project / "results")
    return found


@pytest.fixture(scope="module")
def page(results):
    return Page(results[0].folder.parent / "report.html")


def test_every_kind_of_figure_is_saved_with_the_notice(results):
    plots, folder = gallery(results), results[0].folder.parent / "figures"
    assert {plot.kind for plot in plots} == set(CAPTIONS)
    for plot in plots:
        for suffix in ("png", "pdf", "txt"):
            content = (folder / f"{plot.name}.{suffix}").read_bytes()
            assert SWITCH.encode() in content
            assert b"CreationDate" not in content


def test_a_notebook_gets_the_same_figures(results):
    figure = results[0].plot(f"events/{ODD}", results[1])
    texts = " ".join(text.get_text() for text in figure.findobj(Text))
    assert SWITCH in texts and "0.80 → 0.30" in texts
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_the_page_is_self_contained(results, page):
    links = [
        value for _, each in page.tags for key, value in each.items() if key in ("src", "href")
    ]
    anchors = {f"#{each['id']}" for _, each in page.tags if "id" in each}
    assert all(link.startswith("data:") or link in anchors for link in links)
    assert sum(tag == "img" for tag, _ in page.tags) == len(gallery(results))


def test_the_page_reports_what_the_results_hold(page):
    assert "i" not in {tag for tag, _ in page.tags}
    for words in (
        SWITCH,
        f"{ODD} loses most p_astro (0.80 → 0.30)",
        "About 1.3 of the 2 events are real",
        "primary below 30",
        "withheld: its k is too high",
        "The data are made up.",
        "The makers of b",
    ):
        assert words in page.text


def test_latex_escapes_names(results):
    text = (results[0].folder.parent / "tables.tex").read_text(encoding="utf-8")
    assert r"\textless{}i\textgreater{}\$\_\textasciicircum{}\$\&\%\#' & 0.80 & 0.30" in text
    assert text.count("-{}-config samples=released") == text.count(r"\caption") == 4
    assert r"snr\_threshold 9 & mmin -0.30 & +20\% & b +0.10 & 900" in text


def test_a_large_latex_table_is_split_without_loss():
    rows = [[f"row{i}", *(f"c{i}x{j}y" for j in range(10))] for i in range(50)]
    text = to_latex(tables.Table("t", "Caption.", ["head"] * 11, rows), "")
    assert text.count(r"\begin{tabular}") == 4 and text.count(r"\label") == 1
    assert sorted(re.findall(r"c\d+x\d+y", text)) == sorted(c for row in rows for c in row[1:])


def test_only_analyses_of_the_same_data_are_compared(results, tmp_path):
    assert "comparisons" not in [table.name for table in tables.tables(results)]
    [row] = tables.tables([make(tmp_path, "one"), make(tmp_path, "two")])[3].rows
    assert (row[0], row[1], row[2].median, row[4]) == ("one", "two", "0.00", "2")


def test_contrasts(results, tmp_path):
    sentence = headlines.contrast(*results)
    assert "every event taken as real" in sentence
    assert re.search(r"rises from (2\.9|3\.0)\d to (3\.9|4\.0)\d", sentence)
    assert "no median that they share moves" in headlines.contrast(results[0], results[0])
    events = dict.fromkeys([ODD, "b", "c"], (1.0, 1.0))
    larger = make(tmp_path, "larger", events=events, marginal_events=False)
    pairs = contrasts.pairs([*results, larger])
    assert [(a.name, b.name) for a, b in pairs] == [("weighted", "certain"), ("certain", "larger")]
    shown = contrasts.featured([*results, larger])
    assert (shown["b"].name, shown["c"].name) == ("weighted", "larger")


def test_many_events(tmp_path):
    result = make(tmp_path, events={f"e{i}": (0.5, i / 40) for i in range(40)}, draws=5)
    [axes] = result.plot("p_astro").axes
    assert list(axes.lines[0].get_ydata()) == list(result.p_astro["p_astro"])
    kept = [plot.title for plot in gallery([result], most_events=2) if plot.kind == "event"]
    assert kept == ["e0", "e1"] and "events/e39" in result.figures()


def test_contours_are_at_one_two_and_three_sigma():
    x, y = np.random.default_rng(0).normal(size=(2, 50_000))
    xs, ys, surface, heights = density.surface(x, y)
    areas = [(surface > height).sum() * (xs[2] - xs[1]) * (ys[2] - ys[1]) for height in heights]
    assert np.sqrt(np.divide(areas, np.pi)) == pytest.approx([3, 2, 1], rel=0.04)


def test_a_density_stays_flat_up_to_a_priors_edge():
    _, values = density.curve(np.random.default_rng(0).uniform(2, 4, 50_000))
    assert values == pytest.approx(0.5, rel=0.06)


def test_intervals_keep_two_figures():
    assert interval(0.005, 0.0171, 0.041) == ("0.017", "0.024", "0.012")
    assert interval(32, 63.2, 95) == ("63", "32", "31")
    assert interval(-0.2, -0.001, 0.2) == ("0.00", "0.20", "0.20")
