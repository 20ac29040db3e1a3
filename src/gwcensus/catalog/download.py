"""Remote sample files: from a mirror, from the cache, or else from the network."""

import hashlib
from pathlib import Path

from gwcensus.catalog.event import Event
from gwcensus.errors import InputError
from gwcensus.files import cache_folder, checksum, write_text

RETRIES = 4
BACKOFF_SECONDS = 1.0
TIMEOUT_SECONDS = 60.0
RETRIED_STATUSES = (429, 500, 502, 503, 504)


def fetch(event: Event, mirror: Path | None = None) -> Path:
    """The verified file of an event whose source is a URL.

    The cache has a folder per address, with the file and the sha256 that it had on arrival.
    A file appears there by renaming, only once whole and verified, so jobs need no lock.
    """
    if mirror is not None and (mirror / event.file_name).is_file():
        verify(event, mirror / event.file_name)
        return mirror / event.file_name

    folder = cache_folder() / "downloads" / hashlib.sha256(event.source.encode()).hexdigest()[:24]
    path, record = folder / event.file_name, folder / f"{event.file_name}.sha256"
    if path.is_file() and record.is_file() and checksum(path) != record.read_text().strip():
        path.unlink(missing_ok=True)
    if not path.is_file() or _mismatch(event, path):
        _download(event, path, record)
        verify(event, path)
    return path


def verify(event: Event, path: Path) -> None:
    """Refuse a file whose sha256 or md5 is not the one in the event's row."""
    if fault := _mismatch(event, path):
        raise InputError(f"{event.name}: {path} {fault}; replace the file or correct the table.")


def is_web_page(path: Path) -> bool:
    """Whether a file is markup, as servers send for a log-in or an error; no sample format is."""
    with path.open("rb") as file:
        return file.read(1024).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def _mismatch(event: Event, path: Path) -> str | None:
    for algorithm, expected in (("sha256", event.sha256), ("md5", event.md5)):
        if expected and (found := checksum(path, algorithm)) != expected:
            return f"has the {algorithm} checksum {found}, but the event table says {expected}"
    return None


def _download(event: Event, path: Path, record: Path) -> None:
    # Slow to import, and a mirrored or cached file needs none of them.
    import pooch
    import requests
    from tqdm import tqdm
    from urllib3.util import Retry

    def failure(cause: str) -> InputError:
        return InputError(
            f"{event.name}: cannot download {event.source}: {cause}. Check the address and the "
            f"network, or put {path.name} in a folder and name that folder as `mirror`."
        )

    def transfer(url: str, partial: str, _: object) -> None:
        """urllib3 retries until a response starts; pooch retries one that breaks off."""
        retry = Retry(
            RETRIES,
            backoff_factor=BACKOFF_SECONDS,
            status_forcelist=RETRIED_STATUSES,
            raise_on_status=False,
        )
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
            try:
                response = session.get(url, stream=True, timeout=TIMEOUT_SECONDS)
            except requests.RequestException as error:
                raise failure(f"the host cannot be reached ({type(error).__name__})") from None
            if response.status_code != 200:
                raise failure(f"the server answered {response.status_code} {response.reason}")
            size = int(response.headers.get("Content-Length", 0)) or None
            bar = tqdm(desc=event.name, total=size, unit="B", unit_scale=True, disable=None)
            with bar, Path(partial).open("wb") as file:
                for block in response.iter_content(1 << 18):
                    bar.update(file.write(block))
        if is_web_page(Path(partial)):
            raise failure("the server sent an HTML page, not samples")
        if fault := _mismatch(event, Path(partial)):
            raise InputError(
                f"{event.name}: {event.source} {fault}; correct the address or the checksum."
            )
        write_text(record, checksum(Path(partial)) + "\n")

    known = event.sha256 or (event.md5 and f"md5:{event.md5}")
    registry, urls = {path.name: known}, {path.name: event.source}
    store = pooch.create(path.parent, "", registry=registry, urls=urls, retry_if_failed=RETRIES)
    pooch.get_logger().setLevel("WARNING")  # the progress bar says enough
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        store.fetch(path.name, downloader=transfer)
    except requests.RequestException:
        raise failure(f"the connection broke off {RETRIES + 1} times") from None
    except OSError as error:
        raise InputError(
            f"{event.name}: cannot write to {path.parent} ({error.strerror}); "
            "set GWCENSUS_CACHE to a writable folder with room."
        ) from None
