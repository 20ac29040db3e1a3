"""Values mean what they say, in a configuration file and after `--config`."""

import pytest
from snakemake.cli import parse_config

from gwcensus import InputError
from gwcensus.config.project import load_config

START = """\
events: events.csv
selections: {s: {simulate: {}}}
analyses:
  a: &first
    selection: s
"""


@pytest.fixture
def load(tmp_path):
    def load(text, *typed):
        (tmp_path / "config.yaml").write_text(text)
        return load_config(tmp_path / "config.yaml", parse_config(typed), tmp_path)

    return load


@pytest.fixture(params=["file", "file marked as YAML 1.1", "command line"])
def analysis(request, load):
    """The analysis `a`, with one more setting."""

    def analysis(setting):
        if request.param == "command line":
            return load(START, f"analyses={{a: {{{setting}}}}}").analyses["a"]
        directive = "" if request.param == "file" else "%YAML 1.1\n---\n"
        return load(f"{directive}{START}    {setting}\n").analyses["a"]

    return analysis


@pytest.mark.parametrize(
    ("written", "value"),
    [("0100", 100), ("089", 89), ("1e3", 1000), ("1.5E+3", 1500), ("1_000", 1000), ("+50", 50)],
)
def test_numbers(analysis, written, value):
    assert analysis(f"sampler: {{nlive: {written}}}").sampler.nlive == value
    assert analysis(f"priors: {{mpp: {written}}}").priors["mpp"] == value
    assert (
        analysis(f"priors: {{mpp: {{uniform: [1, {written}]}}}}").priors["mpp"].uniform[1] == value
    )


@pytest.mark.parametrize("written", ["20:50", "1:30.5", "true", "no", "2023-02-30", ".inf"])
def test_what_is_no_number_is_refused(analysis, written):
    with pytest.raises(InputError, match=r"priors\.mpp is .*number"):
        analysis(f"priors: {{mpp: {written}}}")
    with pytest.raises(InputError, match=r"max_variance is .*number"):
        analysis(f"max_variance: {written}")


@pytest.mark.parametrize("name", ["NO", "on", "True", "2023-01-01", "2023-02-30", "151216_092416"])
def test_names_stay_as_written(analysis, name):
    assert analysis(f"catalogs: [{name}]").catalogs == [name]


@pytest.mark.parametrize("word", ["no", "No", "off", "false", "FALSE", "yes", "ON", "true"])
def test_switches(analysis, word):
    expected = word in ("yes", "ON", "true")
    assert analysis(f"marginal_events: {word}").marginal_events is expected


@pytest.mark.parametrize("word", ["null", "~", "NULL", ""])
def test_nothing(analysis, word):
    assert analysis(f"reference: {word}").reference is None


def test_numbers_at_the_top_of_the_command_line(load):
    assert [load(START, f"seed={seed}").seed for seed in ("010", "1e3")] == [10, 1000]
    for written in ("20:50", "True", "1.5"):
        with pytest.raises(InputError, match="seed is"):
            load(START, f"seed={written}")


def test_a_number_may_name_an_analysis(load):
    assert list(load(START + "  2023: *first\n  010: *first\n").analyses) == ["a", "2023", "010"]


def test_a_number_where_a_name_belongs_asks_for_quotes(load):
    with pytest.raises(InputError, match=r"catalogs\.0 is 4\.1; .*quotes"):
        load(START + "    catalogs: [4.10]\n")


@pytest.mark.parametrize("merge", ["<<: [*second, *first]", "<<: *first\n    <<: *second"])
def test_merge_keys(load, merge):
    second = "  b: &second {selection: t, max_variance: 2, snr_threshold: 8}\n"
    text = f"{START}    exclude: [A]\n{second}  c:\n    snr_threshold: 9\n    {merge}\n"
    c = load(text).analyses["c"]
    assert (c.selection, c.exclude, c.max_variance, c.snr_threshold) == ("t", ["A"], 2, 9)


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("  b: {<<: *first, refit: [], refit: []}", "line 6: the key 'refit' appears twice"),
        ("  b: {<<: first}", "line 6: .*<<"),
        ("  b: *frist", "line 6: .*frist"),
        ("seed: !!python/object/apply:os.getpid []", "line 6: .*tag"),
        ("? [a, b]\n: 1", "line 6: .*key"),
        ("seed: &loop [*loop]", "contains itself"),
        ("---\nseed: 1", "line 6: .*document"),
        ("seed: \x07", "config.yaml: .*character"),
    ],
)
def test_faults_of_syntax_are_located(load, addition, message):
    with pytest.raises(InputError, match=message) as caught:
        load(f"{START}{addition}\n")
    assert "\n" not in str(caught.value)
