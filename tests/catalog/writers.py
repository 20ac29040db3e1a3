"""Made-up samples, written in each format's layout."""

import json

import h5py
import numpy as np
from astropy.cosmology import Planck15

LVK = {"mass_prior": "detector_flat", "distance_prior": "euclidean", "spin_prior": "isotropic"}
SPINS = ("a_1", "a_2", "tilt_1", "tilt_2")
BILBY_PRIORS = {
    "chirp_mass": ("UniformInComponentsChirpMass", {}),
    "mass_ratio": ("UniformInComponentsMassRatio", {}),
    "mass_1": ("Constraint", {}),
    "luminosity_distance": ("PowerLaw", {"alpha": 2}),
    **{f"a_{i}": ("Uniform", {}) for i in "12"},
    **{f"tilt_{i}": ("Sine", {}) for i in "12"},
}


def records(columns):
    return np.rec.fromarrays(list(columns.values()), names=list(columns))


def hdf5(path, datasets, **attributes):
    with h5py.File(path, "w") as file:
        file.update(datasets)
        file.attrs.update(attributes)
    return path


def text(path, columns, delimiter=",", comments=""):
    rows = np.column_stack(list(columns.values()))
    np.savetxt(path, rows, delimiter=delimiter, header=delimiter.join(columns), comments=comments)
    return path


def gwpopulation(b):
    """The plain table, with LVK's prior from astropy by finite differences."""
    z, distance = b["redshift"], lambda z: Planck15.luminosity_distance(z).value
    slope = (distance(z + 1e-5) - distance(z - 1e-5)) / 2e-5
    return {
        "mass_1": b["mass_1_source"],
        "mass_ratio": b["mass_2"] / b["mass_1"],
        "redshift": z,
        **{f"a_{i}": b[f"a_{i}"] for i in "12"},
        **{f"cos_tilt_{i}": np.cos(b[f"tilt_{i}"]) for i in "12"},
        "prior": b["mass_1_source"] * (1 + z) ** 2 * distance(z) ** 2 * slope,
    }


def gwtc1(path, b, labels=("Overall_posterior", "SEOBNRv3_posterior", "prior")):
    columns = {"luminosity_distance_Mpc": b["luminosity_distance"]}
    for i in "12":
        columns[f"m{i}_detector_frame_Msun"] = b[f"mass_{i}"]
        columns |= {f"spin{i}": b[f"a_{i}"], f"costilt{i}": np.cos(b[f"tilt_{i}"])}
    return hdf5(path, {label: records(columns)[::step] for step, label in enumerate(labels, 1)})


def pycbc(path, b, mass="mass{}", frame="", extra=None, **attributes):
    columns = {"distance": b["luminosity_distance"]} | (extra or {})
    for i in "12":
        columns[mass.format(i)] = b[f"mass_{i}{frame}"]
        columns |= {f"spin{i}_a": b[f"a_{i}"], f"spin{i}_polar": b[f"tilt_{i}"]}
    return hdf5(path, {f"samples/{name}": values for name, values in columns.items()}, **attributes)


def bilby_priors(**changes):
    priors = (BILBY_PRIORS | changes).items()
    return {key: {"__name__": kind, "kwargs": kwargs} for key, (kind, kwargs) in priors}


def bilby_json(path, b, opener=open, **changes):
    content = {name: values.tolist() for name, values in b.items()}
    with opener(path, "wt") as file:
        json.dump({"priors": bilby_priors(**changes), "posterior": {"content": content}}, file)
    return path


def bilby_hdf5(path, b):
    columns = {f"posterior/{name}": values for name, values in b.items()}
    return hdf5(path, columns | {"priors": json.dumps(bilby_priors()), "search_parameter_keys": []})


def pesummary(path, b, labels=("C01:Mixed",), **analytic):
    datasets = {f"{label}/posterior_samples": records(b) for label in labels}
    for key, recorded in analytic.items():
        datasets[f"{labels[0]}/priors/analytic/{key}"] = [recorded.encode()]
    return hdf5(path, datasets | {"version/pesummary": [b"1.8"]})


def old_pesummary(path, b):
    matrix = {"parameter_names": [n.encode() for n in b], "samples": np.array(list(b.values())).T}
    return hdf5(path, {f"posterior_samples/EXP1/{key}": value for key, value in matrix.items()})


def lalinference(path, b):
    columns = {"logdistance": np.log(b["luminosity_distance"])}
    for i in "12":
        columns |= {f"m{i}": b[f"mass_{i}"], f"a{i}": b[f"a_{i}"], f"tilt{i}": b[f"tilt_{i}"]}
    return text(path, columns, "\t")


def ln_prior(path, b):
    columns = gwpopulation(b)
    columns["ln_prior"] = np.log(columns.pop("prior"))
    text(path, columns, ";").write_text(path.read_text().replace(".", ","))
    return path


def swapped(b):
    """The same samples, with the two bodies exchanged in every other row."""
    odd = np.arange(len(b["a_1"])) % 2 == 1
    return {k: np.where(odd, b[k.translate(str.maketrans("12", "21"))], v) for k, v in b.items()}


def cartesian(b):
    spins = {f"spin_{i}x": b[f"a_{i}"] * np.sin(b[f"tilt_{i}"]) for i in "12"}
    spins |= {f"spin_{i}z": b[f"a_{i}"] * np.cos(b[f"tilt_{i}"]) for i in "12"}
    return without(b, *SPINS) | spins


def without(columns, *names):
    return {name: values for name, values in columns.items() if name not in names}
