"""Injection files that are named by a URL, and are fetched and cached as events' files are."""

from pathlib import Path

from gwcensus.catalog.download import cached_path, fetch
from gwcensus.catalog.event import Event
from gwcensus.config.selection import Selection
from gwcensus.errors import InputError


def _download(url: str, md5: str | None = None) -> Event:
    return Event("injections", source=url, md5=md5)


def fetch_injections(url: str, md5: str | None, mirror: Path | None) -> Path:
    """The path of an injection file, verified and downloaded if need be.

    It stays whole in the cache, since another threshold needs other rows.
    """
    try:
        return fetch(_download(url, md5), mirror)
    except InputError as error:
        text = str(error).replace("event table", "table").replace("the table", "the configuration")
        raise InputError(text) from None


def is_at_hand(url: str, mirror: Path | None) -> bool:
    """Whether an injection file is in the mirror folder or in the cache."""
    file = _download(url)
    return cached_path(file).is_file() or bool(mirror and (mirror / file.file_name).is_file())


def with_local_files(selection: Selection, mirror: Path | None) -> Selection:
    """A copy of the selection in which a local `file` stands for each `url`."""
    sets = [
        each.model_copy(update={"file": fetch_injections(each.url, each.md5, mirror)})
        if each.url
        else each
        for each in selection.injections or ()
    ]
    return selection.model_copy(update={"injections": sets or None})
