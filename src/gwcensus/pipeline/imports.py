"""Following a file's imports by reading it, without running it."""

import ast
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path


def module_files(module: str, root: Path) -> set[Path]:
    """The source files under a folder that importing a module runs, its packages' included."""
    parts = module.split(".")
    bases = (root.joinpath(*parts[: i + 1]) for i in range(len(parts)))
    return {p for base in bases for p in (Path(f"{base}.py"), base / "__init__.py") if p.is_file()}


@cache
def parse(source: bytes) -> tuple[set[str], set[str]]:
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


def reach(start: Path, find: Callable[[str], set[Path]]) -> tuple[set[Path], set[str]]:
    """The files that one file reaches, and the packages for which `find` gives no files."""
    pending, files, packages = [start], set(), set()
    while pending:
        if (file := pending.pop()) in files:
            continue
        files.add(file)
        for module in parse(file.read_bytes())[0]:
            if level := len(module) - len(module.lstrip(".")):
                pending += module_files(module[level:], file.parents[level - 1])
            elif found := find(module):
                pending += found
            else:
                packages.add(module.partition(".")[0])
    return files, packages


def model_reach(model: Path) -> tuple[set[Path], set[str]]:
    """The user's files that a model reaches, and the packages that they import."""

    def find(module: str) -> set[Path]:
        # Checking the model has run it, so what it imports from further away is loaded.
        top = module.partition(".")[0]
        origin = getattr(sys.modules.get(top), "__file__", None)
        if top == "gwcensus" or top in sys.stdlib_module_names:
            return set()
        if not origin or "site-packages" in (file := Path(origin).resolve()).parts:
            return module_files(module, model.parent)
        return module_files(module, model.parent) or module_files(
            module, file.parents[file.stem != top]
        )

    return reach(model, find)
