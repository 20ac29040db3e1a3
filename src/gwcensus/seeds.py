"""Independent random streams from the project's one seed."""

import hashlib
import json


def derive_seed(seed: int, *purpose: str) -> int:
    """A 63-bit seed that depends only on `seed` and the words naming its use.

    Keying by name, not by position, means that adding an event changes no other event's draws.
    """
    digest = hashlib.sha256(json.dumps([seed, *purpose]).encode()).digest()
    return int.from_bytes(digest[:8]) >> 1
