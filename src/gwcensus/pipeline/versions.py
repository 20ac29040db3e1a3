"""Which code a job runs, found by following its imports."""

import ast
import hashlib
import os
import platform
import re
import sys
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path

from gwcensus.errors import InputError
from gwcensus.pipeline import layout
from gwcensus.population.user_code import OPENED

_SOURCE = Path(__file__).parents[2]

LIBRARIES = {
    name: (name,)
    for name in ("astropy", "corner", "dynesty", "matplotlib", "numpy", "pandas", "scipy")
} | {"numba": ("numba", "llvmlite"), "lalsimulation": ("lalsuite",)}
"""By imported name, the libraries whose version can change a result."""
_CONDA_NAMES = {
    "astropy": "astropy-base",
    "lalsuite": "python-lalsimulation",
    "matplotlib": "matplotlib-base",
}


def _files(module: str, root: Path) -> set[Path]:
    """The source files under a folder that importing a module runs, its packages' included."""
    parts = module.split(".")
    bases = (root.joinpath(*parts[: i + 1]) for i in range(len(parts)))
    return {p for base in bases for p in (Path(f"{base}.py"), base / "__init__.py") if p.is_file()}


@cache
def _parse(source: bytes) -> tuple[set[str], set[str]]:
    """Every name that could be a module which the source imports anywhere, and all its strings."""
    modules, strings = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            start = "." * node.level + (f"{node.module}." if node.module else "")
            modules |= {start + alias.name for alias in node.names}
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.add(node.value)
    return modules, strings


def _reach(start: Path, find: Callable[[str], set[Path]]) -> tuple[set[Path], set[str]]:
    """The files that one file reaches, and the packages for which `find` gives no files."""
    pending, files, packages = [start], set(), set()
    while pending:
        if (file := pending.pop()) in files:
            continue
        files.add(file)
        for module in _parse(file.read_bytes())[0]:
            if level := len(module) - len(module.lstrip(".")):
                pending += _files(module[level:], file.parents[level - 1])
            elif found := find(module):
                pending += found
            else:
                packages.add(module.partition(".")[0])
    return files, packages


@cache
def _own_files(module: str) -> set[Path]:
    # The package's top file only offers names to users, and would reach everything.
    inside = module.startswith("gwcensus.")
    return _files(module, _SOURCE) - {_SOURCE / "gwcensus/__init__.py"} if inside else set()


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()[:16]


@cache
def _step(kind: str) -> tuple[str, list[str]]:
    """A digest of the package's files that one kind of job reaches, and the libraries they use."""
    files, packages = _reach(_SOURCE / f"gwcensus/pipeline/steps/{kind}.py", _own_files)
    templates = {path for file in files for path in file.parent.glob("templates/*")}
    libraries = {library for name in packages for library in LIBRARIES.get(name, ())}
    return _digest(files | templates), sorted(libraries)


@cache
def installed(library: str) -> str:
    return version(library)


@cache
def _pinned() -> dict[str, str]:
    return dict(re.findall(r"- (\S+) ==(\S+)", layout.CONDA_ENVIRONMENT.read_text()))


def code_versions(kind: str, conda: bool = False) -> dict[str, str]:
    """What one kind of job will run: here, or in the conda environment, which pins it."""
    digest, libraries = _step(kind)
    if conda:
        names = [_CONDA_NAMES.get(name, name) for name in libraries]
        return {"gwcensus": digest} | {name: _pinned()[name] for name in names}
    return {"gwcensus": digest} | {name: installed(name) for name in libraries}


def source_digest() -> str:
    """Of the whole package, which a job checks far sooner than it could follow its imports."""
    package = _SOURCE / "gwcensus"
    return _digest([*package.rglob("*.py"), *package.rglob("templates/*")])


def check_running(code: dict[str, str], source: str, conda: bool) -> None:
    """Refuse to run a job with other code than its stamp and its plan's `source_digest` say."""
    for name, planned in code.items():
        if name == "gwcensus":
            same = source_digest() == source
        elif conda:
            same = any(Path(sys.prefix, "conda-meta").glob(f"{name}-{planned}-*.json"))
        else:
            same = installed(name) == planned
        if not same:
            raise InputError(
                f"this job finds another version of {name} than the run began with. Run it "
                "again, with the same environment on every machine."
            )


def _model_reach(model: Path) -> tuple[set[Path], set[str]]:
    def find(module: str) -> set[Path]:
        # Checking the model has run it, so what it imports from further away is loaded.
        top = module.partition(".")[0]
        origin = getattr(sys.modules.get(top), "__file__", None)
        if top == "gwcensus" or top in sys.stdlib_module_names:
            return set()
        if not origin or "site-packages" in (file := Path(origin).resolve()).parts:
            return _files(module, model.parent)
        return _files(module, model.parent) or _files(module, file.parents[file.stem != top])

    return _reach(model, find)


def companions(model: Path) -> list[Path]:
    """The user's files that a model imports, that it has opened, or that it names in strings."""
    code = _model_reach(model)[0]
    opened = {path for file in code for path in OPENED[str(file)] if _is_data(path, model)}
    named = {path for file in code for path in _named(file)}
    # Unlike pathlib's, these never raise, and keep the name of a link.
    data = {Path(os.path.normpath(path)) for path in filter(os.path.isfile, opened | named)}
    return sorted((code | data) - {model})


def _named(file: Path) -> set[Path]:
    """Where a file's strings lead, alone or after a folder's name; HDF5 opens files unseen."""
    texts = _parse(file.read_bytes())[1]
    paths = {file.parent / text for text in texts}
    return paths | {path / text for path in filter(os.path.isdir, paths) for text in texts}


def _is_data(path: Path, model: Path) -> bool:
    """Whether a file lies with the model or in the project, and is not a library's or a cache."""
    homes = [home for home in (model.parent, Path.cwd()) if path.is_relative_to(home)]
    # Libraries keep their settings and caches in the hidden folders of the user's home.
    hidden = homes[:1] == [Path.home()] and path.relative_to(homes[0]).parts[0].startswith(".")
    installed = "site-packages" in path.parts or path.is_relative_to(_SOURCE / "gwcensus")
    return bool(homes) and not (hidden or installed or path.suffix == ".pyc")


def model_libraries(models: Iterable[Path]) -> dict[str, str]:
    """The versions of the installed libraries that the user's models import."""
    names = {name for model in models for name in _model_reach(model)[1]}
    names -= {"gwcensus", *sys.stdlib_module_names}
    libraries = (LIBRARIES.get(name) or packages_distributions().get(name, ()) for name in names)
    return {library: installed(library) for each in libraries for library in each}


def machine() -> str:
    """What decides the last digits of a result, besides the versions in its stamp."""
    from llvmlite import binding

    features = hashlib.sha256(binding.get_host_cpu_features().flatten().encode()).hexdigest()[:8]
    system = " ".join([platform.system(), *platform.libc_ver()])
    return (
        f"{binding.get_host_cpu_name()} ({features}), {system}, Python {platform.python_version()}"
    )
