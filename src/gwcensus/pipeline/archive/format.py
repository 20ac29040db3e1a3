"""The archive as a file: a zip whose every member is listed with its checksum."""

import hashlib
import json
import shutil
import stat
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from gwcensus.errors import InputError
from gwcensus.files import replacing

FORMAT_VERSION = 2
"""`migration.py` says how earlier formats differ."""
MANIFEST, RECORD = "SHA256SUMS", "archive.json"
CONFIG, EVENTS = "config.yaml", "events.csv"
INPUTS = {
    "tabulate_cosmology": "inputs/cosmology.npz",
    "gather_injections": "inputs/selections/{name}.h5",
}
"""By kind of job, where its output is kept."""
EVENT = "inputs/events/{name}.h5"


def pack(path: Path, members: Mapping[str, Path | str | bytes]) -> None:
    """Write files, texts and bytes by name, with no dates or owners, and then their manifest."""
    manifest = ""
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as file:
        for name, each in sorted(members.items()):
            content = each.read_bytes() if isinstance(each, Path) else each
            content = content.encode() if isinstance(content, str) else content
            _add(file, name, content)
            manifest += f"{hashlib.sha256(content).hexdigest()}  {name}\n"
        _add(file, MANIFEST, manifest.encode())


def _add(file: zipfile.ZipFile, name: str, content: bytes) -> None:
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o100644 << 16  # a plain file that anyone may read
    # Most of the bytes are samples, which a higher level barely shrinks.
    file.writestr(member, content, zipfile.ZIP_DEFLATED, compresslevel=1)


def is_archive(path: Path) -> bool:
    """Whether a file is an archive that gwcensus wrote, in any format."""
    try:
        with zipfile.ZipFile(path) as file:
            return {MANIFEST, RECORD} <= set(file.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


def unpack(path: Path, folder: Path) -> dict[str, Any]:
    """Verify everything, then extract it. Returns the archive's record."""
    try:
        with zipfile.ZipFile(path) as file:
            if outside := [each.filename for each in file.infolist() if _escapes(each)]:
                raise InputError(
                    f"{path}: its member {outside[0]!r} is a link or points outside the folder, "
                    "so gwcensus did not write it. Get the original archive."
                )
            folder.mkdir(parents=True)
            if sum(each.file_size for each in file.infolist()) > shutil.disk_usage(folder).free:
                raise InputError(f"{path} unpacks to more than {folder} has room for; free some.")
            _verify(file)
            record = dict(json.loads(file.read(RECORD)))
            if record["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format {record['format_version']}, but this gwcensus reads "
                    f"formats up to {FORMAT_VERSION}; upgrade gwcensus."
                )
            file.extractall(folder)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}; check the path.") from None
    # zipfile raises RuntimeError for encryption or an unknown method, which one wrong bit can mean.
    except (
        zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, TypeError, ValueError
    ) as error:  # fmt: skip
        raise InputError(
            f"{path} is damaged, or not a gwcensus archive ({error}); download it again."
        ) from None
    return record


def _escapes(member: zipfile.ZipInfo) -> bool:
    name = PurePosixPath(member.filename.replace("\\", "/"))
    return name.is_absolute() or ".." in name.parts or stat.S_ISLNK(member.external_attr >> 16)


def _verify(file: zipfile.ZipFile) -> None:
    """Raise ValueError unless the members are exactly those that the manifest lists."""
    lines = (line.split("  ", 1) for line in file.read(MANIFEST).decode().splitlines())
    expected = {name: digest for digest, name in lines}
    for member in file.infolist():
        if member.filename != MANIFEST and not member.is_dir():
            content: Any = file.open(member)
            with content:
                digest = hashlib.file_digest(content, "sha256").hexdigest()
            if digest != expected.pop(member.filename, None):
                raise ValueError(f"{member.filename!r} does not match the manifest")
    if expected:
        raise ValueError(f"{next(iter(expected))!r} is missing")
