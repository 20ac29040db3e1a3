"""What every part of the configuration shares."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PlainSerializer,
    SerializationInfo,
    StringConstraints,
    ValidationInfo,
)


class Settings(BaseModel):
    """A block of the configuration. Attribute docstrings become the reference page."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


def _locate(path: Path, info: ValidationInfo) -> Path:
    return info.context["locate"](path) if info.context else path


def _identify(path: Path, info: SerializationInfo) -> Any:
    return info.context["identify"](path) if info.context else str(path)


UserFile = Annotated[Path, AfterValidator(_locate), PlainSerializer(_identify)]
"""A file that the user names. When settings are read, the context's `locate` makes its path
absolute. When they are written, `identify` may put its checksum in place of its path."""

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]
"""The name of an analysis or selection, which is also a folder's name."""
