"""How well calibrated a set of trials was, as plain data."""

from typing import Any

import numpy as np
from scipy.stats import binomtest, kstest

from gwcensus.sources.samples import FloatArray
from gwcensus.validation.trials import TREATMENTS, Record

LEVEL = 0.9
EDGES = np.array([0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1])
"""Of the bins in p_astro."""


def ranks(record: Record, treatment: str) -> dict[str, FloatArray]:
    """By parameter, the posterior probability below the truth in each catalog that has one."""
    prefix = f"{treatment}.rank."
    return {
        k.removeprefix(prefix): v[~np.isnan(v)] for k, v in record.items() if k.startswith(prefix)
    }


def coverage(ranks: FloatArray) -> dict[str, float]:
    """How often the central 90% interval held the truth, with p-values for it and the P-P curve."""
    covered = int(np.sum(np.abs(ranks - 0.5) <= LEVEL / 2))
    return {
        "coverage": covered / len(ranks),
        "coverage_p_value": binomtest(covered, len(ranks), LEVEL).pvalue,
        "ks_p_value": kstest(ranks, "uniform").pvalue,
    }


def _compare(p_astro: FloatArray, real: FloatArray, catalog: Any) -> dict[str, float]:
    """The error is that of the difference. Triggers of a catalog share a fit, so it counts once."""
    miss = real - p_astro
    by_catalog = np.bincount(catalog, miss - miss.mean())
    return {
        "triggers": len(real),
        "mean_p_astro": p_astro.mean(),
        "share_real": real.mean(),
        "error": np.sqrt(max(by_catalog @ by_catalog, p_astro @ (1 - p_astro))) / len(real),
    }


def reliability(p_astro: FloatArray, real: FloatArray, catalog: Any) -> dict[str, Any]:
    """The share of triggers that are real against their mean p_astro, in all and in bins."""
    p_astro, real, catalog = (each[~np.isnan(p_astro)] for each in (p_astro, real, catalog))
    bins = np.digitize(p_astro, EDGES[1:-1])
    return _compare(p_astro, real, catalog) | {
        "brier_score": np.mean((real - p_astro) ** 2),
        "bins": [
            {"range": EDGES[i : i + 2].tolist()}
            | _compare(p_astro[bins == i], real[bins == i], catalog[bins == i])
            for i in np.unique(bins)
        ],
    }


def score(record: Record) -> dict[str, Any]:
    def reliable(key: str) -> dict[str, Any]:
        return reliability(record[key], record["real"], record["catalog"])

    treatments: dict[str, Any] = {}
    for name, meaning in TREATMENTS.items():
        if (variances := record.get(f"{name}.variance")) is None:
            continue
        count = int(np.isfinite(variances).sum())
        treatments[name] = {"meaning": meaning, "catalogs_with_posterior": count}
        if count:
            kinds = [key for key in ("p_astro", "p_astro_eq42") if f"{name}.{key}" in record]
            treatments[name] |= {
                "coverage_error": np.sqrt(LEVEL * (1 - LEVEL) / count),
                "median_variance": np.nanmedian(variances),
                "parameters": {
                    key: coverage(each) | _accuracy(record, name, key)
                    for key, each in ranks(record, name).items()
                },
                **{key: reliable(f"{name}.{key}") for key in kinds},
                "p_astro_by_search": _by_search(record, record[f"{name}.p_astro"]),
            }
    return {
        "catalogs": len(record["published.variance"]),
        "triggers": len(record["real"]),
        "share_real": record["real"].mean(),
        "p_astro_published": reliable("p_astro_published"),
        "treatments": treatments,
    }


def _accuracy(record: Record, treatment: str, name: str) -> dict[str, float]:
    """The typical width of the 90% interval, and the typical error of the median."""
    width, error = (record[f"{treatment}.{kind}.{name}"] for kind in ("width", "error"))
    error = error[np.isfinite(error)]
    return {
        "median_width": np.nanmedian(width),
        "mean_error": error.mean(),
        "mean_error_uncertainty": error.std() / np.sqrt(len(error)),
    }


def _by_search(record: Record, p_astro: FloatArray) -> list[dict[str, float]]:
    """The mean p_astro and the share that is real, among the triggers of each search."""
    known = ~np.isnan(p_astro)
    own = (known & (record["search"] == i) for i in np.unique(record["search"][known]))
    return [_compare(p_astro[rows], record["real"][rows], record["catalog"][rows]) for rows in own]
