"""Reading the jobs' logs."""

from pathlib import Path

from gwcensus.pipeline.job import ERROR

SAMPLING = "iteration "
"""How the progress lines in a sampling job's log begin."""
MOST_LINES = 30


def read_lines(log: str) -> list[str]:
    """A log's lines, with a progress bar's redrawings as lines of their own."""
    try:
        text = Path(log).read_text(encoding="utf-8", errors="replace")
    except OSError:  # the job has not started, or never did
        return []
    return [line for line in text.splitlines() if line.strip()]


def title(rule: str) -> str:
    return rule.replace("_", " ").capitalize()


def causes(rule: str, logs: list[str], reason: str | None) -> list[str]:
    """Why a job failed: the messages in its log, or else one block with the end of a crash."""
    lines = [line for line in read_lines(logs[0]) if not line.startswith(SAMPLING)] if logs else []
    if messages := [line.removeprefix(ERROR) for line in lines if line.startswith(ERROR)]:
        return [*messages, *([reason] if reason else [])]
    where = f" ({Path(logs[0]).absolute()})" if logs else ""
    if any(line.startswith("Traceback") for line in lines):
        return ["\n".join([f"{title(rule)} failed{where}:", *lines[-MOST_LINES:]])]
    # A cluster adds its own log, and says whether the job ran out of time or memory.
    lines = lines[-10:] + [line for log in logs[1:] for line in read_lines(log)[-5:]]
    reason = reason or "It was probably killed, as for lack of memory; run again to carry on."
    opening = f"{title(rule)} stopped{where}. {reason}"
    return ["\n".join([f"{opening} Its log ends:", *lines]) if lines else opening]
