"""What is asked of GWOSC and Zenodo. Environment variables can name other servers for both."""

import os
import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import requests
from gwosc.api import v2
from tenacity import RetryError

from gwcensus.catalog.repeats import SAME_EVENT_SECONDS
from gwcensus.errors import InputError, suggest
from gwcensus.published.entry import Entry, SampleFile
from gwcensus.published.saved import from_gwosc

_ZENODO_FILE = re.compile(r"(https?://[^/]+)(/(?:api/)?records?/(\d+)/files/([^/?]+)(?:/content)?)")


class Unavailable(InputError):
    """A service that did not give what was asked of it."""

    def __init__(self, address: str, cause: str, status: int | None = None) -> None:
        super().__init__(f"cannot read {address}: {cause}. Check the network, and try again.")
        self.status = status


class Services:
    """GWOSC and Zenodo, during one import. No address is asked for twice."""

    def __init__(self) -> None:
        self.gwosc = os.environ.get("GWOSC_SERVER_URL", "https://gwosc.org").rstrip("/")
        self.zenodo = os.environ.get("GWCENSUS_ZENODO_URL", "https://zenodo.org").rstrip("/")
        self._session = requests.Session()
        v2.JSON_CACHE.clear()

    def catalog(self, name: str, others: list[str]) -> list[Entry]:
        """The events of one of GWOSC's catalogs. `others` are further names to suggest."""
        try:
            return self._events(f"/eventapi/json/{quote(name, safe='')}/")
        except Unavailable as error:
            if error.status != 404:
                raise
        known = [*others, *self._json(f"{self.gwosc}/eventapi/json/")]
        raise InputError(
            f"there is no file '{name}', and GWOSC has no such catalog. {suggest(name, known)}"
        )

    def detailed(self, entry: Entry) -> Entry:
        """A version of an event with its searches and samples, which lists leave out."""
        if entry.files is not None:
            return entry
        if not entry.page:
            entry = self._same(entry, f"/eventapi/json/{quote(entry.catalog, safe='')}/")
        if entry.files is None:
            entry = self._same(entry, str(entry.page))
        return replace(entry, files=entry.files or ())

    def checked(self, file: SampleFile) -> SampleFile:
        """A file with the checksum and size that Zenodo publishes, if it is kept there."""
        if not (match := _ZENODO_FILE.fullmatch(file.source)):
            return file
        server, path, record, name = match.groups()
        if str(urlsplit(server).hostname).removeprefix("www.") == "zenodo.org":
            server = self.zenodo
        found = self.released(record, unquote(name), server)
        return found._replace(source=server + path, label=file.label)

    def released(self, record: str, name: str, server: str | None = None) -> SampleFile:
        """One file of a Zenodo record, with its address, md5 checksum and size."""
        address = f"{server or self.zenodo}/api/records/{record}"
        try:
            files = {each["key"]: each for each in self._json(address)["files"]}
            if name not in files:
                raise InputError(f"{address} lists no file {name}. {suggest(name, files)}")
            md5, size = files[name]["checksum"].removeprefix("md5:"), int(files[name]["size"])
        except (KeyError, TypeError, ValueError, AttributeError):
            raise Unavailable(address, "it is not a list of files") from None
        return SampleFile(f"{address}/files/{quote(name)}/content", None, md5, size)

    def _same(self, entry: Entry, path: str) -> Entry:
        """An entry as one of GWOSC's pages has it, found by its time and its version."""
        for other in self._events(path):
            if other.version == entry.version and abs(other.gps - entry.gps) < SAME_EVENT_SECONDS:
                return other
        raise Unavailable(self.gwosc + path, f"it lacks version {entry.version} of {entry.name}")

    def _events(self, path: str) -> list[Entry]:
        document = self._json(self.gwosc + path)
        try:
            return from_gwosc(document)
        except InputError as error:
            raise InputError(*(f"{self.gwosc}{path}: {each}" for each in error.problems)) from None

    def _json(self, address: str) -> Any:
        """The JSON at an address. The gwosc package repeats a throttled request, by Retry-After."""
        try:
            return v2.fetch_json(address, session=self._session)
        except requests.HTTPError as error:
            status = getattr(error.response, "status_code", None)
            raise Unavailable(address, f"the server answered {status}", status) from None
        except requests.JSONDecodeError:
            raise Unavailable(address, "the reply is not JSON") from None
        except RetryError:
            raise Unavailable(address, "the server stayed busy") from None
        except requests.RequestException:
            raise Unavailable(address, "the host cannot be reached") from None
