"""The one exception that users are meant to read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(Exception):
    """Problems with the user's input. Each names the thing, the cause and the remedy.

    Args:
        problems: One sentence or two for each problem. They are kept as `problems`.

    Example:
        >>> try:
        ...     gwcensus.Analysis(events, found, p_astro=dict.fromkeys(events, 1) | {"GW2": 52})
        ... except gwcensus.InputError as error:
        ...     print(error.problems[0])
        GW2: p_astro is 52; it must lie between 0 and 1.
    """

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


@contextmanager
def collecting(problems: list[str], subject: str = "") -> Iterator[None]:
    """Catch an `InputError` in the block, and add its problems to a list, after `subject`."""
    try:
        yield
    except InputError as error:
        problems += [subject + problem for problem in error.problems]


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the known word nearest to a wrong one, or else all known words."""
    known = list(known)
    if nearest := get_close_matches(word, known, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(known)}."
