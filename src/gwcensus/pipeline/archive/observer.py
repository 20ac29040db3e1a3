"""Run users' models in a process of their own, and see which files they open.

`observe` starts this module as a program. It watches Python's `open`, which imports also use, and
h5py. What another C library opens goes unseen; the proof in `models.py` then fails.
"""

import json
import os
import subprocess
import sys
import tempfile
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any, NamedTuple

import gwcensus
from gwcensus.errors import InputError

_SOFTWARE = (
    *(
        "/dev",
        "/etc",
        "/lib",
        "/lib64",
        "/proc",
        "/sys",
        "/usr/lib",
        "/usr/local/lib",
        "/usr/share",
    ),
    *(f"{prefix}/{lib}" for prefix in (sys.prefix, sys.base_prefix) for lib in ("lib", "share")),
    *gwcensus.__path__,
)


class Observation(NamedTuple):
    """What a process that ran the user's models reports back."""

    fingerprints: list[float]
    files: list[str]
    """The user's files that were opened or, if the process was confined, that were denied to it."""
    fault: str | None
    """The error that kept the models from giving fingerprints, if any did."""


def is_users(path: Path) -> bool:
    """Whether a file exists, and is no part of the system or of an installed library."""
    software = "site-packages" in path.parts or any(map(path.is_relative_to, _SOFTWARE))
    return not software and os.path.isfile(path)  # noqa: PTH113 (Path.is_file may raise)


def observe(settings: Any, max_redshift: float, folder: Path, confined: bool) -> Observation:
    """Take the fingerprints of the models in some settings, with `folder` as working directory.

    A confined process has that folder as its home too, and none of the user's files outside it.
    """
    with tempfile.TemporaryDirectory() as scratch:
        exchange = Path(scratch, "exchange.json")  # a model may print, so stdout will not do
        exchange.write_text(json.dumps([settings, max_redshift, confined]))
        ended = subprocess.run(
            [sys.executable, "-P", "-m", __name__, exchange],
            cwd=folder,
            capture_output=True,
        )
        if ended.returncode:
            last = "".join(ended.stderr.decode(errors="replace").splitlines()[-1:])
            return Observation([], [], f"their process crashed ({last or ended.returncode})")
        return Observation(*json.loads(exchange.read_bytes()))


def _watch(seen: set[str], confined_to: Path | None) -> None:
    """Add every file of the user's that is opened from now on to `seen`."""
    import h5py

    def note(name: Any) -> None:
        if not isinstance(name, str | bytes | os.PathLike):
            return
        text = os.fsdecode(name)
        if text.endswith(".pyc") and "__pycache__" in text:
            text = source_from_cache(text)
        path = Path(os.path.abspath(text))  # noqa: PTH100 (unlike `resolve`, it keeps links' names)
        if is_users(path) and not (confined_to and path.is_relative_to(confined_to)):
            seen.add(str(path))
            if confined_to:
                raise FileNotFoundError(f"{path} is outside the archive")

    def audit(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and not details[2] & os.O_WRONLY:
            note(details[0])

    def open_hdf5(file: Any, name: Any, *args: Any, **options: Any) -> None:
        note(name)
        initialise(file, name, *args, **options)

    sys.addaudithook(audit)
    initialise, h5py.File.__init__ = h5py.File.__init__, open_hdf5


def _main(exchange: Path) -> None:
    """In the observed process, read settings from `exchange`, and write an `Observation` there."""
    from gwcensus.pipeline.fingerprints import Fingerprints

    settings, max_redshift, confined = json.loads(exchange.read_bytes())
    seen: set[str] = set()
    if confined:  # only now, since Python may find its libraries through HOME
        os.environ.update(HOME=str(Path.cwd()), PWD=str(Path.cwd()))
    _watch(seen, Path.cwd() if confined else None)
    try:
        values, fault = Fingerprints(max_redshift).of(settings), None
    except InputError as error:
        values, fault = [], str(error)
    exchange.write_text(json.dumps(Observation(values, sorted(seen), fault)))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
