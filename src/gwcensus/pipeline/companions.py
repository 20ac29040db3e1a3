"""The files that count together with a user's model."""

import os
from pathlib import Path

import gwcensus
from gwcensus.pipeline.imports import model_reach, parse
from gwcensus.population.user_code import OPENED


def companions(model: Path) -> list[Path]:
    """The user's files that a model imports, that it has opened, or that it names in strings."""
    code = model_reach(model)[0]
    opened = {path for file in code for path in OPENED[str(file)] if _is_data(path, model)}
    named = {path for file in code for path in _named(file)}
    # Unlike pathlib's, these never raise, and keep the name of a link.
    data = {Path(os.path.normpath(path)) for path in filter(os.path.isfile, opened | named)}
    return sorted((code | data) - {model})


def _named(file: Path) -> set[Path]:
    """Where a file's strings lead, alone or after a folder's name; HDF5 opens files unseen."""
    texts = parse(file.read_bytes())[1]
    paths = {file.parent / text for text in texts}
    return paths | {path / text for path in filter(os.path.isdir, paths) for text in texts}


def _is_data(path: Path, model: Path) -> bool:
    """Whether a file lies with the model or in the project, and is not a library's or a cache."""
    homes = [home for home in (model.parent, Path.cwd()) if path.is_relative_to(home)]
    # Libraries keep their settings and caches in the hidden folders of the user's home.
    hidden = homes[:1] == [Path.home()] and path.relative_to(homes[0]).parts[0].startswith(".")
    installed = "site-packages" in path.parts or path.is_relative_to(gwcensus.__path__[0])
    return bool(homes) and not (hidden or installed or path.suffix == ".pyc")
