"""Following a file's imports by reading it, without running it; and importing quickly."""

import ast
import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path


@contextmanager
def uncollected() -> Iterator[None]:
    """Keep the garbage collector away from what a block imports, which lives for good anyway."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def module_files(module: str, root: Path) -> set[Path]:
    """The source files under a folder that importing a module runs, its packages' included."""
    parts = module.split(".")
    bases = (root.joinpath(*parts[: i + 1]) for i in range(len(parts)))
    return {p for base in bases for p in (Path(f"{base}.py"), base / "__init__.py") if p.is_file()}


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Every statement at any depth. `ast.walk` would spend most of its time in expressions."""
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for statement in getattr(node, block, ()):
            yield statement
            yield from _statements(statement)


@cache
def _imported(source: bytes) -> set[str]:
    """Every name that could be a module which the source imports, also inside functions."""
    modules = set()
    for node in _statements(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            start = "." * node.level + (f"{node.module}." if node.module else "")
            modules |= {start + alias.name for alias in node.names}
    return modules


def reach(start: Path, find: Callable[[str], set[Path]]) -> tuple[set[Path], set[str]]:
    """The files that one file reaches, and the packages for which `find` gives no files."""
    pending, files, packages = [start], set(), set()
    while pending:
        if (file := pending.pop()) in files:
            continue
        files.add(file)
        for module in _imported(file.read_bytes()):
            if level := len(module) - len(module.lstrip(".")):
                pending += module_files(module[level:], file.parents[level - 1])
            elif found := find(module):
                pending += found
            else:
                packages.add(module.partition(".")[0])
    return files, packages
