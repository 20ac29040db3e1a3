"""The cache of compiled code, seen from new processes."""

import os
import subprocess
import sys
from pathlib import Path

import gwcensus

SCRIPT = """
import numpy as np
from gwcensus.compiler.sums import Sums
from toy import SIMPLE, SIMPLE_PRIORS, cloud, prior_of
sums = Sums([cloud(np.random.default_rng(0), 30, 100)], prior_of(SIMPLE_PRIORS, **SIMPLE))
print(sums(np.array([2.0, 1.0]))[0, 0])
"""


def test_compiled_code_is_kept_where_asked_and_remade_if_damaged(tmp_path):
    folders = [Path(__file__).parents[1], Path(gwcensus.__file__).parents[1]]
    settings = {
        "GWCENSUS_CACHE": str(tmp_path / "ours"),
        "NUMBA_CACHE_DIR": str(tmp_path / "numba"),
        "PYTHONPATH": os.pathsep.join(map(str, folders)),
    }

    def run():
        return float(
            subprocess.check_output([sys.executable, "-c", SCRIPT], env=os.environ | settings)
        )

    first = run()
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) > 1 and all(path.is_relative_to(tmp_path / "ours") for path in files)

    damaged = {}
    for number, path in enumerate(files):
        content = path.read_bytes()
        half = content[: len(content) // 2]
        damaged[path] = half if number % 2 else half.ljust(len(content), b"\0")
        path.write_bytes(damaged[path])
    assert run() == first > 0
    assert all(path.read_bytes() != content for path, content in damaged.items())
