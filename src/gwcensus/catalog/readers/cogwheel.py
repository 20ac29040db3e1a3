"""cogwheel's feather files, in which the IAS group has released its samples since O3."""

import re
from pathlib import Path, PurePosixPath

from gwcensus.catalog.readers.columns import check_distinct, take
from gwcensus.catalog.readers.names import matters
from gwcensus.catalog.readers.stored import (
    DamagedFile,
    SamplingPrior,
    StoredSamples,
    check_count,
    release_priors,
)

FORMAT = "cogwheel"
APPLIED = "cosmo_weight"
"""The ratio of the comoving prior to the Euclidean one. The IAS release's ComovingVT samples were
already resampled with it: unweighted, they have the medians that were published for that prior."""
_PRIOR_CLASS = re.compile(r"(AlignedSpin)?(IAS|LVC)Prior(ComovingVT)?")


def read(path: Path) -> StoredSamples:
    """The samples of a feather file, whose masses are in the detector frame."""
    from arro3.io import read_ipc  # only this format needs it

    try:
        table = read_ipc(str(path)).read_all()
    except Exception as error:  # the library raises nothing narrower
        raise DamagedFile(f"it is truncated or damaged ({error})") from None
    check_count(table.num_rows)
    names = [name for name in table.column_names if matters(name) and name != APPLIED]
    check_distinct(names)
    columns = take({name: table[name].to_pylist() for name in names})
    return StoredSamples(FORMAT, columns, priors=folder_priors(path.absolute().as_posix()))


def folder_priors(place: str) -> dict[str, SamplingPrior]:
    """The priors of the cogwheel class in the name of a file or its folders, if there is just one.

    The IAS release is laid out as <class>/<file>, and a run as <class>/<event>/<run>/<file>.
    """
    path = PurePosixPath(place)
    words = {*path.stem.split("_"), *(folder.name for folder in path.parents[:3])}
    matches = [match for word in words if (match := _PRIOR_CLASS.fullmatch(word))]
    if len(matches) != 1:
        return {}
    aligned, group, comoving = matches[0].groups()
    spin = "flat_chi_eff" if aligned else "flat_chi_eff_precessing"
    return release_priors(
        f"{matches[0][0]} in the file's path",
        "detector_flat",
        "source_frame" if comoving else "euclidean",
        spin if group == "IAS" else "isotropic",
    )
