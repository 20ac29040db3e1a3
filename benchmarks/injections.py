"""Simulated injections per second, against a loop over lalsimulation and against gwsnr.

    python benchmarks/injections.py [--peers PYTHON]

All use H1 and L1 from 20 Hz and aligned spins. gwcensus is timed for its whole job: drawing,
SNR, noise and weights. The others are timed for the optimal SNR alone. Tables and compilation are
left out for all. The count is of `draws`: a well-aimed simulation finds about one in 12, and
gwcensus works out only that one. The rate of found injections is therefore printed too.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

CURVE = "aLIGOEarlyHighSensitivityP1200087"
DRAWS = 2_000_000


def best_rate(work, count, repeats=3):
    """Items per second, after one call to warm up."""
    work()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return count / min(seconds)


def time_gwcensus():
    """The rate, the share found, and for the others those injections, at random angles."""
    from gwcensus.config.selection import Simulation
    from gwcensus.selection.simulation import simulate
    from gwcensus.selection.snr_table import SnrTable
    from gwcensus.sources.cosmology import Cosmology

    settings, cosmology = Simulation(draws=DRAWS, shards=1), Cosmology.tabulate()
    table = SnrTable.tabulate(settings)

    def work():
        return simulate(settings, table, cosmology, 1.9, seed=1, shard=0)

    found = work().columns
    z, random = found["redshift"], np.random.default_rng(1)
    sources = {
        "mass_1": found["mass_1"] * (1 + z),
        "mass_2": found["mass_1"] * found["mass_ratio"] * (1 + z),
        "a_1": found["a_1"] * found["cos_tilt_1"],
        "a_2": found["a_2"] * found["cos_tilt_2"],
        "luminosity_distance": cosmology.luminosity_distance(z),
        "theta_jn": np.arccos(random.uniform(-1, 1, len(z))),
        "ra": random.uniform(0, 2 * np.pi, len(z)),
        "dec": np.arcsin(random.uniform(-1, 1, len(z))),
        "psi": random.uniform(0, np.pi, len(z)),
    }
    return best_rate(work, DRAWS), len(z) / DRAWS, sources


def time_lalsimulation(sources, count=2000):
    """One waveform per source, on one core, and on a coarse grid of 1 Hz to favour the loop."""
    import lal
    import lalsimulation as sim

    psd = lal.CreateREAL8FrequencySeries("psd", 0, 0, 1.0, lal.DimensionlessUnit, 1025)
    getattr(sim, f"SimNoisePSD{CURVE}")(psd, 20)
    noise = psd.data.data[20:1024]
    responses = [lal.cached_detector_by_prefix[site].response for site in ("H1", "L1")]

    def snr(m1, m2, s1, s2, distance, iota, ra, dec, psi):
        binary = (m1 * lal.MSUN_SI, m2 * lal.MSUN_SI, 0, 0, s1, 0, 0, s2)
        place = (distance * 1e6 * lal.PC_SI, iota, 0, 0, 0, 0)
        plus, cross = sim.SimInspiralChooseFDWaveform(
            *binary, *place, 1.0, 20, 1024, 20, None, sim.IMRPhenomXAS
        )
        total = 0
        for response in responses:
            f_plus, f_cross = lal.ComputeDetAMResponse(response, ra, dec, psi, 0)
            strain = f_plus * plus.data.data[20:1024] + f_cross * cross.data.data[20:1024]
            total += 4 * np.sum(np.abs(strain) ** 2 / noise)
        return total**0.5

    rows = np.column_stack(list(sources.values()))[:count]
    return best_rate(lambda: [snr(*row) for row in rows], count)


def time_gwsnr(folder):
    """Runs in the peers' interpreter. The table is coarse, which does not slow its look-ups."""
    import os

    from gwsnr import GWSNR

    with np.load(folder / "sources.npz") as file:
        sources = {name: np.resize(file[name], DRAWS // 4) for name in file}
    calculator = GWSNR(
        npool=os.cpu_count(),
        snr_method="interpolation_aligned_spins",
        psds={"H1": "aLIGO_early_high_psd.txt", "L1": "aLIGO_early_high_psd.txt"},
        mtot_min=4,
        mtot_max=500,
        ratio_min=0.02,
        mtot_resolution=12,
        ratio_resolution=5,
        spin_resolution=5,
        fixed_duration=1,
        gwsnr_verbose=False,
        multiprocessing_verbose=False,
    )
    rate = best_rate(lambda: calculator.optimal_snr_with_interpolation(**sources), DRAWS // 4)
    (folder / "rate").write_text(str(rate))


def ask_peer(python, sources):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(folder / "sources.npz", **sources)
        command = [python.absolute(), Path(__file__).absolute(), "--as-peer"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"gwsnr failed:\n{done.stderr}")
        return float((folder / "rate").read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, help="a Python interpreter that has gwsnr")
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        time_gwsnr(Path.cwd())
        return

    ours, share, sources = time_gwcensus()
    others = [("lalsimulation loop", time_lalsimulation(sources), 100)]
    if arguments.peers:
        others.append(("gwsnr", ask_peer(arguments.peers, sources), 2))
    print(f"{'gwcensus':<20}{ours:>12,.0f} injections/s   found {ours * share:,.0f}/s")
    for name, rate, target in others:
        print(f"{name:<20}{rate:>12,.0f} injections/s   ratio {ours / rate:.1f} (target {target})")


if __name__ == "__main__":
    main()
