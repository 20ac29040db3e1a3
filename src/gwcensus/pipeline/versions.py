"""Which code a job runs, found by following its imports."""

import ast
import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

_SOURCE = Path(__file__).parents[2]

LIBRARIES = {
    name: (name,) for name in ("astropy", "dynesty", "matplotlib", "numpy", "pandas", "scipy")
} | {"numba": ("numba", "llvmlite"), "lalsimulation": ("lalsuite",)}
"""By imported name, the libraries whose version can change a result."""


def _file(module: str) -> Path | None:
    base = _SOURCE.joinpath(*module.split("."))
    return next((p for p in (base.with_suffix(".py"), base / "__init__.py") if p.is_file()), None)


@cache
def _imports(file: Path) -> set[str]:
    """Every name that could be a module which the file imports, inside functions too."""
    names = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names


@cache
def installed(library: str) -> str:
    return version(library)


@cache
def code_versions(kind: str) -> dict[str, str]:
    """A digest of the package's files that one kind of job reaches, and its libraries' versions."""
    pending = [f"gwcensus.pipeline.steps.{kind}"]
    files: set[Path] = set()
    libraries: set[str] = set()
    while pending:
        module = pending.pop()
        if not module.startswith("gwcensus."):
            libraries.update(LIBRARIES.get(module.partition(".")[0], ()))
        elif (file := _file(module)) and file not in files:
            files.add(file)
            pending += _imports(file)
    templates = {path for file in files for path in file.parent.glob("templates/*")}
    content = b"".join(path.read_bytes() for path in sorted(files | templates))
    code = {"gwcensus": hashlib.sha256(content).hexdigest()[:16]}
    return code | {name: installed(name) for name in sorted(libraries)}
