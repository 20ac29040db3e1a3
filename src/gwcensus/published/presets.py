"""The LVK's cumulative catalogs: their parts on GWOSC, their cuts, injections and models."""

from dataclasses import dataclass, replace
from pathlib import Path
from string import Template

from gwcensus.errors import InputError
from gwcensus.published.choices import Choices
from gwcensus.published.entry import SampleFile


@dataclass(frozen=True)
class Preset:
    """The binary black holes of one cumulative catalog, as the LVK's papers select them."""

    name: str
    catalogs: tuple[str, ...]
    choices: Choices
    record: str
    """The Zenodo record that holds the injections."""
    injections: str
    """The name of their file."""
    model: str
    """The file in `projects` that has the default model."""
    drawn: str = ""
    """Further lines of the selection, on the range of sources that was drawn."""

    def configuration(self, injections: SampleFile) -> str:
        """The text of a project's config.yaml."""
        folder = Path(__file__).with_name("projects")
        return Template((folder / "project.yaml").read_text(encoding="utf-8")).substitute(
            injections._asdict(),
            name=self.name,
            key=self.name.lower().replace("-", ""),
            runs=", ".join(self.choices.runs or ()),
            drawn=self.drawn,
            model=(folder / self.model).read_text(encoding="utf-8"),
        )


_TO_O3 = ("GWTC-1-confident", "GWTC-2.1-confident", "GWTC-3-confident")
_CUTS = Choices(max_far=1, min_mass=3)
_PRESETS = (
    Preset(
        "GWTC-3",
        _TO_O3,
        replace(_CUTS, runs=("O1", "O2", "O3")),
        "5636816",
        "o1+o2+o3_bbhpop_real+semianalytic-LIGO-T2100377-v2.hdf5",
        "gwtc3.yaml",
        "      mass_range: [2, 100]\n      max_redshift: 1.9\n",
    ),
    Preset(
        "GWTC-4",
        (*_TO_O3, "GWTC-4.0"),
        replace(_CUTS, runs=("O1", "O2", "O3", "O4a"), labels=("C00:NRSur7dq4", "C00:Mixed")),
        "16740128",
        "mixture-semi_o1_o2-real_o3_o4a-cartesian_spins_20250503134659UTC.hdf",
        "gwtc4.yaml",
    ),
    Preset(
        "GWTC-5",
        (*_TO_O3, "GWTC-4.1", "GWTC-5.0"),
        replace(_CUTS, runs=("O1", "O2", "O3", "O4a", "O4b")),
        "19500052",
        "mixture-semi_o1_o2-real_o3_o4a_o4b-cartesian_spins_20260410130052UTC-clipped.hdf",
        "gwtc4.yaml",
    ),
)
PRESETS = {preset.name: preset for preset in _PRESETS}


def find_preset(name: str) -> Preset | None:
    """The cumulative catalog of this name, whatever its case, and with or without the dash."""
    return PRESETS.get(name.upper().replace("-", "").replace("GWTC", "GWTC-"))


def require_preset(name: str) -> Preset:
    if not (preset := find_preset(name.removesuffix(".0"))):
        raise InputError(f"--catalog is {name}; choose from {', '.join(PRESETS)}.")
    return preset
