"""Where things are: the workflow's own files, and those of a project folder."""

import hashlib
import re
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parents[1]
"""The folder with the Snakefile: inside the installed package, or the top of a checkout."""
CONFIG = Path("config/config.yaml")
SUMMARIES = ROOT / "config/summaries"
PROFILES = ROOT / "workflow/profiles"
LOCK = ROOT / "requirements.lock"
CONDA_ENVIRONMENT = ROOT / "envs/gwcensus.yaml"

PLAN = Path("work/plan.json")
OUTDATED = Path("outdated")
UNPACKED = Path("archive")
REPRODUCED = Path("work/archive.sha256")
"""In a reproduction, the checksum of its archive."""
STAMP = "work/stamps/{kind}/{name}.json"
RECEIPT = "work/receipts/{kind}/{name}.txt"
LOG = "logs/{kind}/{name}.log"
CHECKPOINT = "work/checkpoints/{kind}/{name}.bin"

OUTPUTS = {
    "cosmology": "work/cosmology/{name}.npz",
    "fetch": "work/fetched/{name}.json",
    "reweight": "work/events/{name}.h5",
    "snr": "work/snr/{name}.npz",
    "shard": "work/shards/{name}.h5",
    "selection": "work/selections/{name}.h5",
    "sample": "work/posteriors/{name}.npz",
    "update": "results/{name}/summary.json",
    "figures": "results/figures",
    "report": "results/report.html",
    "mocks": "work/mocks/{name}.npz",
    "calibration": "results/calibration/calibration.json",
}
"""The main output of each kind of job."""
RESULTS = {
    "update": ["results/{name}"],
    "figures": ["results/figures"],
    "report": ["results/report.html", "results/tables.tex"],
    "calibration": ["results/calibration"],
}
"""By kind of job, all that it leaves in results/."""


def slug(text: str) -> str:
    """A name that is safe in a shell, a wildcard and a Slurm job, and unique to the text."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", text)
    return text if plain == text else f"{plain}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
