"""Saving the sampler's state, so that a killed job resumes where it was."""

import hashlib
import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gwcensus.files import replacing


@dataclass
class Checkpoint:
    """A file that holds a sampler's state, sealed against damage and against changed inputs."""

    path: Path
    fingerprint: str
    """A digest of the inputs, settings and code. State saved under another is never resumed."""
    interval: float = 30.0
    """The least time between two saves, in seconds."""
    _saved: float = field(default_factory=time.monotonic, init=False)

    def _seal(self, payload: bytes) -> bytes:
        """The header that ties this payload to the job, and shows any damage to it."""
        return self.fingerprint.encode() + hashlib.sha256(payload).digest()

    def save_if_due(self, state: Any) -> None:
        """Replace the file with this state, if `interval` has passed since the last save."""
        if time.monotonic() - self._saved >= self.interval:
            payload = pickle.dumps(state)
            with replacing(self.path) as partial:
                partial.write_bytes(self._seal(payload) + payload)
            self._saved = time.monotonic()

    def load(self, holds: Callable[[Any], bool] = lambda state: True) -> Any:
        """The saved state if it `holds`, or None if sampling must start afresh."""
        if not self.path.exists():
            return None
        content, length = self.path.read_bytes(), len(self._seal(b""))
        seal, payload = content[:length], content[length:]
        if seal == self._seal(payload) and holds(state := pickle.loads(payload)):
            print("Resuming from the checkpoint.", flush=True)
            return state
        intact = seal.endswith(hashlib.sha256(payload).digest())
        cause = "comes from other inputs, settings or code" if intact else "is damaged"
        print(f"The checkpoint {cause}; starting afresh.", flush=True)
        return None
