import pytest
from published.service import Service
from typer.testing import CliRunner

from gwcensus.cli import app


@pytest.fixture(autouse=True)
def service(monkeypatch, tmp_path):
    """An empty server, which every test's requests go to."""
    service = Service()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GWCENSUS_CACHE", str(tmp_path / "cache"))
    with service.serving() as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield service


@pytest.fixture
def command():
    """Run `gwcensus` in this process, and return what it prints."""
    return lambda *words: CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False).stdout
