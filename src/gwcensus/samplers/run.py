"""What a sampler is given: its team, its settings, and where to save and report its progress."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gwcensus.config.sampler import Sampler
from gwcensus.samplers.checkpoint import Checkpoint
from gwcensus.samplers.start import Survivors
from gwcensus.samplers.target import Target
from gwcensus.samplers.team import Team

Progress = Callable[[str, float], None]
"""A function that is told the name of the present stage, and the share of it that is done."""


def silent(stage: str, share: float) -> None:
    """Report no progress."""


@dataclass(frozen=True)
class Run:
    """One run of a sampler. Its result depends on the settings and the seed, but not the team."""

    team: Team[Target]
    settings: Sampler
    seed: int
    checkpoint: Checkpoint | None = None
    progress: Progress = silent

    def resume(self) -> Any:
        """The state that was last saved, or None if sampling must start afresh."""
        saved = self.checkpoint.load(self._still_holds) if self.checkpoint else None
        return saved[1] if saved else None

    def reached(self, survivors: Survivors, state: Any, stage: str, share: float) -> None:
        """Report progress, and save the state from which to go on if it is time to."""
        if self.checkpoint:
            self.checkpoint.save_if_due((survivors, state))
        self.progress(stage, min(max(float(share), 0.0), 1.0))

    def _still_holds(self, saved: tuple[Survivors, Any]) -> bool:
        """Whether saved points have the same ln L now. A model may read what no stamp records."""
        now = self.team.worker.log_likelihood(saved[0].cubes[:20])
        return np.allclose(now, saved[0].log_likelihood[:20], rtol=0, atol=0.01)
