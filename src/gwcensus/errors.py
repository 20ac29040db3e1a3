"""The one exception that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Problems with the user's input. Each names the thing, the cause and the remedy."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest known word, or else all of them."""
    known = list(known)
    if nearest := get_close_matches(word, known, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(known)}."
