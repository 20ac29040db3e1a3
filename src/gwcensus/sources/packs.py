"""Columns of numbers in a file that shows any damage, for caches and work files.

A pack has three parts: a line with the SHA-256 checksum of the rest, a line of JSON, and the
columns end to end as little-endian doubles. For a small event this loads many times sooner than
HDF5, which counts when a catalog has thousands.
"""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gwcensus.files import replacing
from gwcensus.sources.samples import Columns


class Pack(NamedTuple):
    """Named columns of doubles with a JSON header, saved behind a checksum of both."""

    about: dict[str, Any]
    """Any plain JSON data."""
    columns: Columns

    def save(self, path: Path) -> None:
        lengths = {name: len(values) for name, values in self.columns.items()}
        numbers = (np.asarray(values, "<f8").tobytes() for values in self.columns.values())
        content = b"".join([json.dumps([self.about, lengths]).encode(), b"\n", *numbers])
        with replacing(path) as partial:
            partial.write_bytes(hashlib.sha256(content).hexdigest().encode() + b"\n" + content)


def read_pack(path: Path) -> Pack | None:
    """The content of a pack, or None if the file is missing or damaged."""
    try:
        digest, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    if digest != hashlib.sha256(content).hexdigest().encode():
        return None
    offset = content.index(b"\n") + 1
    about, lengths = json.loads(content[:offset])
    columns = {}
    for name, length in lengths.items():
        columns[name] = np.frombuffer(content, "<f8", length, offset).copy()
        offset += 8 * length
    return Pack(about, columns)
