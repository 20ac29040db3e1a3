"""Remote sample files: from a mirror, from the cache, or else from the network."""

import hashlib
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

from gwcensus.catalog.event import Event
from gwcensus.catalog.readers import find_damage
from gwcensus.errors import InputError
from gwcensus.files import cache_folder, checksum, replacing, write_text

RETRIES = 4
BACKOFF_SECONDS = 1.0
TIMEOUT_SECONDS = 60.0
SIZE_TIMEOUT_SECONDS = 5.0
RETRIED_STATUSES = (429, 500, 502, 503, 504)
ABANDONED_SECONDS = 3600.0
"""A partial download that has not grown for this long belongs to a job that was killed."""


def fetch(event: Event, mirror: Path | None = None, shelf: str = "downloads") -> Path:
    """The verified file of an event whose source is a URL.

    The cache's `shelf` has a folder per address, with the file and its sha256 on arrival.
    A file appears there by renaming, only once whole and verified, so jobs need no lock.
    """
    if mirror is not None and (mirror / event.file_name).is_file():
        verify(event, mirror / event.file_name)
        return mirror / event.file_name

    path = cached_path(event, shelf)
    with writing_cache(event):
        _clear_unsound(event, path, _record(path))
        if not path.is_file() or _mismatch(event, path):
            with replacing(path) as partial:
                _download(event, partial)
                write_text(_record(path), checksum(partial) + "\n")
    return path


def cached_path(event: Event, shelf: str = "downloads") -> Path:
    """Where an event's file belongs in the cache, whether or not it is there."""
    address = hashlib.sha256(event.source.encode()).hexdigest()[:24]
    return cache_folder() / shelf / address / event.file_name


def discard(path: Path) -> None:
    """Delete a file that `fetch` has put into the cache."""
    path.unlink(missing_ok=True)
    _record(path).unlink(missing_ok=True)


def _record(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


@contextmanager
def writing_cache(event: Event) -> Iterator[None]:
    """Explain a failure of the block to write to the cache."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{event.name}: cannot write to {cache_folder()} ({error.strerror}); "
            "set GWCENSUS_CACHE to a writable folder with room."
        ) from None


def sizes_on_server(events: list[Event]) -> list[int]:
    """The sizes in bytes of the events' files, for those whose servers tell on a HEAD request."""
    import requests

    silent: set[str] = set()

    def size(event: Event) -> int:
        if (host := urlsplit(event.source).netloc) in silent:
            return 0
        try:
            response = requests.head(
                event.source, headers=_headers(), timeout=SIZE_TIMEOUT_SECONDS, allow_redirects=True
            )
        except requests.RequestException:  # the download itself will say what is wrong
            silent.add(host)
            return 0
        length = response.headers.get("Content-Length", "")
        return int(length) if response.ok and length.isdecimal() else 0

    with ThreadPoolExecutor(4) as pool:
        return list(filter(None, pool.map(size, events)))


def verify(event: Event, path: Path) -> None:
    """Refuse a file whose sha256 or md5 is not the one in the event's row."""
    if fault := _mismatch(event, path):
        raise InputError(f"{event.name}: {path} {fault}; replace the file or correct the table.")


def _mismatch(event: Event, path: Path) -> str | None:
    """How a file's checksum differs from one in the event's row, or None if none does."""
    for algorithm, expected in (("sha256", event.sha256), ("md5", event.md5)):
        if expected and (found := checksum(path, algorithm)) != expected:
            return f"has the {algorithm} checksum {found}, but the event table says {expected}"
    return None


def _clear_unsound(event: Event, path: Path, record: Path) -> None:
    """Delete a cached file that has changed or is damaged, and downloads that were abandoned."""
    for partial in path.parent.glob(".*.partial"):
        with suppress(OSError):  # its job may finish meanwhile, or the cache be read-only
            if time.time() - partial.stat().st_mtime > ABANDONED_SECONDS:
                partial.unlink()
    with suppress(FileNotFoundError):  # nothing is cached, or another job has just cleared it
        changed = record.is_file() and record.read_bytes().strip() != checksum(path).encode()
        if changed or find_damage(path, event.label):
            path.unlink()
            record.unlink()


def _download(event: Event, partial: Path) -> None:
    """Write the event's file to `partial`, and refuse it unless it is whole and as the row says."""
    import requests  # slow to import, and a mirrored or cached file does not need it

    previous = None
    for attempt in range(RETRIES + 1):
        try:
            framed = _transfer(event, partial)
        except requests.RequestException:
            time.sleep(BACKOFF_SECONDS * attempt)
            continue
        if framed or ((event.sha256 or event.md5) and not _mismatch(event, partial)):
            break
        # The server did not say where the file ends, and a text file that is cut between two
        # rows looks whole. Only a second, identical copy shows that it is.
        if (digest := checksum(partial)) == previous:
            break
        previous = digest
    else:
        raise _failure(event, f"the connection broke off in {RETRIES + 1} attempts")
    if damage := find_damage(partial, event.label):
        raise _failure(event, damage)
    if fault := _mismatch(event, partial):
        raise InputError(
            f"{event.name}: {event.source} {fault}; correct the address or the checksum."
        )


def _transfer(event: Event, partial: Path) -> bool:
    """Copy one response into a file, and return whether the server marked where its body ends.

    urllib3 repeats the request until a response starts, and raises if a marked body breaks off.
    """
    import requests
    from tqdm import tqdm
    from urllib3.util import Retry

    retry = Retry(
        RETRIES,
        backoff_factor=BACKOFF_SECONDS,
        status_forcelist=RETRIED_STATUSES,
        raise_on_status=False,
    )
    with requests.Session() as session:
        session.headers.update(_headers())
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        try:
            response = session.get(event.source, stream=True, timeout=TIMEOUT_SECONDS)
        except requests.RequestException as error:
            raise _failure(event, f"the host cannot be reached ({type(error).__name__})") from None
        if response.status_code != 200:
            raise _failure(event, f"the server answered {response.status_code} {response.reason}")
        size = response.raw.length_remaining
        bar = tqdm(desc=event.name, total=size, unit="B", unit_scale=True, disable=None)
        with bar, partial.open("wb") as file:
            for block in response.iter_content(1 << 18):
                bar.update(file.write(block))
        return size is not None or response.raw.chunked


def _headers() -> dict[str, str]:
    # Zenodo has refused the User-Agent that requests sends by default.
    return {"User-Agent": f"gwcensus/{version('gwcensus')}"}


def _failure(event: Event, cause: str) -> InputError:
    return InputError(
        f"{event.name}: cannot download {event.source}: {cause}. Check the address and the "
        f"network, or put {event.file_name} in a folder and name that folder as `mirror`."
    )
