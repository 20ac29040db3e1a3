"""Where things are: the workflow's own files, and those of a project folder."""

import hashlib
import re
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parents[1]
"""The folder with the Snakefile: inside the installed package, or the top of a checkout."""
STEPS = _PACKAGE / "pipeline/steps"
CONFIG = Path("config/config.yaml")
SUMMARIES = ROOT / "config/summaries"
PROFILES = ROOT / "workflow/profiles"
LOCK = ROOT / "requirements.lock"
CONDA_ENVIRONMENT = ROOT / "envs/gwcensus.yaml"

PLAN = Path("work/plan.json")
CHECKSUMS = Path("work/checksums.json")
OUTDATED = Path("outdated")
UNPACKED = Path("archive")
REPRODUCED = Path("work/archive.sha256")
"""In a reproduction, the checksum of its archive."""
STAMP = "work/stamps/{kind}/{name}.json"
RECEIPT = "work/receipts/{kind}/{name}.json"
LOG = "logs/{kind}/{name}.log"
SAMPLING_LOGS = Path("logs/sample")
"""A shorter name for logs/sample_population."""
EXTRACT = "work/extracts/{name}.bin"
CHECKPOINT = "work/checkpoints/{kind}/{name}.bin"


def is_result(path: str) -> bool:
    """Whether a path, relative to the project folder, is for users to read and not a work file."""
    return path.startswith("results/")


def event_file(name: str) -> str:
    """The file with an event's prepared samples, relative to the project folder."""
    return f"work/events/{slug(name)}.bin"


def slug(text: str) -> str:
    """A name that is safe in a shell, a wildcard and a Slurm job, and unique to the text."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", text)
    return text if plain == text else f"{plain}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
