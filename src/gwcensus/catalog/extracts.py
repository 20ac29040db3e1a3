"""Keeping only the columns that are read from a remote file, which may be of hundreds of MB.

An extract holds the samples as the file stores them, before any cosmology, prior or seed has
acted. So no change of those, or of gwcensus, needs the file again.
"""

import hashlib
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

from gwcensus.catalog import download, readers
from gwcensus.catalog.event import Event
from gwcensus.catalog.readers.stored import SamplingPrior, StoredSamples
from gwcensus.catalog.reweight import naming, reweight
from gwcensus.files import checksum
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.packs import Pack, read_pack
from gwcensus.sources.samples import Samples


@dataclass(frozen=True)
class Remote:
    """An event whose source is a URL, and the places where its samples may be already."""

    event: Event
    mirror: Path | None = None
    """A folder that may hold the file. Its files are only ever read."""
    keep: bool = False
    """Whether a file that has to be downloaded stays in the cache."""
    own_copy: Path | None = None
    """Where a project keeps the extract, so that it does not depend on the cache."""

    def prepare(self, cosmology: Cosmology, seed: int) -> Samples:
        """The event's weighted samples, as `reweight.prepare` makes them of its file."""
        event, extract = self.event, self._saved() or self._extract()
        if self.own_copy:
            extract.save(self.own_copy)
        with naming(f"{event.name} ({event.file_name})"):
            samples = reweight(_stored(extract), event, cosmology, seed)
        return replace(samples, info=samples.info | {"sha256": extract.about["sha256"]})

    @property
    def needs_download(self) -> bool:
        return not (self._file_at_hand() or self._saved())

    @property
    def _mirrored(self) -> bool:
        return self.mirror is not None and (self.mirror / self.event.file_name).is_file()

    @property
    def _shared_copy(self) -> Path:
        label = hashlib.sha256(repr(self.event.label).encode()).hexdigest()[:8]
        return download.cached_path(self.event, "extracts").with_name(f"{label}.bin")

    def _file_at_hand(self) -> bool:
        cached = download.cached_path(self.event).is_file()
        return self._mirrored or cached or download.cached_path(self.event, "unread").is_file()

    def _saved(self) -> Pack | None:
        """An earlier extract of the same file, unless newer readers can read the file itself."""
        shared = None if self._mirrored or self.keep else self._shared_copy
        for path in filter(None, (self.own_copy, shared)):
            if (extract := read_pack(path)) and self._fits(extract):
                current = extract.about["readers"] == _readers_digest()
                return extract if current or not self._file_at_hand() else None
        return None

    def _fits(self, extract: Pack) -> bool:
        """Whether an extract is of the file and the label that the event's row names."""
        event, about = self.event, extract.about
        if (about["file_name"], about["label"]) != (event.file_name, event.label):
            return False
        if event.sha256 or event.md5:
            return event.sha256 in (None, about["sha256"]) and event.md5 in (None, about["md5"])
        return about["downloaded_from"] == _address_digest(event) and not self._mirrored

    def _extract(self) -> Pack:
        """Read the file. A download is deleted only then, so a wrong label costs no second one."""
        event = self.event
        stays = self._mirrored or self.keep or download.cached_path(event).is_file()
        path = download.fetch(event, self.mirror, "downloads" if stays else "unread")
        with naming(f"{event.name} ({event.file_name})"):
            stored = readers.read_posterior(path, event.label, event.file_name)
        about = {
            "file_name": event.file_name,
            "label": event.label,
            "sha256": event.sha256 or checksum(path),  # `fetch` has verified the row's checksums
            "md5": event.md5 or checksum(path, "md5"),
            "downloaded_from": None if self._mirrored else _address_digest(event),
            "readers": _readers_digest(),
            "stored": asdict(replace(stored, columns={})),
        }
        extract = Pack(about, stored.columns)
        if not stays:
            with download.writing_cache(event):
                extract.save(self._shared_copy)
                download.discard(path)
        return extract


def _stored(extract: Pack) -> StoredSamples:
    """The samples of an extract. A field added to `StoredSamples` needs a default for old ones."""
    fields = extract.about["stored"]
    priors = {
        column: SamplingPrior(**prior | {"candidates": tuple(prior["candidates"])})
        for column, prior in fields["priors"].items()
    }
    limits = tuple(fields["spin_limits"])
    return StoredSamples(
        **fields | {"columns": extract.columns, "priors": priors, "spin_limits": limits}
    )


def _address_digest(event: Event) -> str:
    """What stands for an address in an extract, since the address may hold a password."""
    return hashlib.sha256(event.source.encode()).hexdigest()


@cache
def _readers_digest() -> str:
    files = sorted(Path(readers.__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]
