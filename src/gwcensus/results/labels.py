"""How quantities are written for readers: symbols, units and meanings."""

from collections.abc import Container
from typing import NamedTuple


class Label(NamedTuple):
    """How one quantity is written and described."""

    symbol: str
    """Its symbol in LaTeX, without dollar signs."""
    unit: str = ""
    """Its unit, as astropy writes it."""
    meaning: str = ""


RATE = "Gpc-3 yr-1"

LABELS = {
    "alpha": Label(r"\alpha", "", "slope of the primary-mass power law"),
    "alpha_1": Label(r"\alpha_1", "", "slope below the break"),
    "alpha_2": Label(r"\alpha_2", "", "slope above the break"),
    "beta": Label(r"\beta", "", "slope in mass ratio"),
    "mmin": Label(r"m_\mathrm{min}", "solMass", "lowest mass"),
    "mmax": Label(r"m_\mathrm{max}", "solMass", "highest mass of the power law"),
    "lam": Label(r"\lambda_m", "", "mixing weight of the peak or peaks"),
    "mpp": Label(r"\mu_m", "solMass", "centre of the peak"),
    "mpp_1": Label(r"\mu_{m,1}", "solMass", "centre of the first peak"),
    "mpp_2": Label(r"\mu_{m,2}", "solMass", "centre of the second peak"),
    "sigpp": Label(r"\sigma_m", "solMass", "width of the peak"),
    "sigpp_1": Label(r"\sigma_{m,1}", "solMass", "width of the first peak"),
    "sigpp_2": Label(r"\sigma_{m,2}", "solMass", "width of the second peak"),
    "delta_m": Label(r"\delta_m", "solMass", "width of the low-mass taper"),
    "delta_m_1": Label(r"\delta_{m,1}", "solMass", "width of the primary's taper"),
    "delta_m_2": Label(r"\delta_{m,2}", "solMass", "width of the secondary's taper"),
    "mlow_1": Label(r"m_{1,\mathrm{low}}", "solMass", "lowest primary mass"),
    "mlow_2": Label(r"m_{2,\mathrm{low}}", "solMass", "lowest secondary mass"),
    "break_mass": Label(r"m_\mathrm{break}", "solMass", "where the slope changes"),
    "lam_0": Label(r"\lambda_0", "", "mixing weight of the power law"),
    "lam_1": Label(r"\lambda_1", "", "mixing weight of the first peak"),
    "sd_chi": Label(r"\sigma_\chi", "", "width of spin magnitudes"),
    "mu_spin": Label(r"\mu_t", "", "centre of the aligned tilts' cosine"),
    "mu_chi": Label(r"\mu_\chi", "", "centre of spin magnitudes"),
    "var_chi": Label(r"\sigma^2_\chi", "", "variance of spin magnitudes"),
    "amax": Label(r"a_\mathrm{max}", "", "highest spin magnitude"),
    "xi_spin": Label(r"\zeta", "", "share of preferentially aligned binaries"),
    "sigma_spin": Label(r"\sigma_t", "", "width of the aligned tilts"),
    "mu_chi_eff": Label(r"\mu_\mathrm{eff}", "", "centre of effective spins"),
    "sigma_chi_eff": Label(r"\sigma_\mathrm{eff}", "", "width in effective spin"),
    "lamb": Label(r"\kappa_z", "", "slope of the rate in 1 + z"),
    "gamma": Label(r"\gamma", "", "slope of the rate before its peak"),
    "kappa": Label(r"\kappa", "", "fall in that slope at the peak"),
    "z_peak": Label(r"z_\mathrm{peak}", "", "redshift at which the rate turns over"),
    "rate": Label(r"R", RATE, "merger rate at z = 0"),
    "rate_eq41": Label(r"R_\mathrm{Eq.41}", RATE, "merger rate by Eq. 41 as printed"),
    "noise_count": Label(r"N_\mathrm{noise}", "", "expected number of noise triggers"),
    "glitch_rate": Label(r"R_g", "yr-1", "noise triggers per year of live time"),
    "vt": Label(r"\langle VT\rangle", "Gpc3 yr", "sensitive volume and time"),
    "log_likelihood": Label(r"\ln\mathcal{L}", "", "against the reference population"),
    "variance": Label(r"\mathrm{Var}[\ln\mathcal{L}]", "", "Monte Carlo variance of ln L"),
    "mass_1": Label(r"m_1", "solMass", "source-frame primary mass"),
    "mass_2": Label(r"m_2", "solMass", "source-frame secondary mass"),
    "mass_ratio": Label(r"q", "", "mass ratio"),
    "redshift": Label(r"z", "", "redshift"),
    "chi_eff": Label(r"\chi_\mathrm{eff}", "", "effective spin"),
    "a_1": Label(r"a_1", "", "primary spin magnitude"),
    "a_2": Label(r"a_2", "", "secondary spin magnitude"),
    "cos_tilt_1": Label(r"\cos\theta_1", "", "cosine of the primary's tilt"),
    "cos_tilt_2": Label(r"\cos\theta_2", "", "cosine of the secondary's tilt"),
}

UNITS = {
    "solMass": ("M☉", r"M_\odot"),
    RATE: ("Gpc⁻³ yr⁻¹", r"\mathrm{Gpc}^{-3}\,\mathrm{yr}^{-1}"),
    "yr-1": ("yr⁻¹", r"\mathrm{yr}^{-1}"),
    "Gpc3 yr": ("Gpc³ yr", r"\mathrm{Gpc}^3\,\mathrm{yr}"),
    "": ("", ""),
}
"""Each unit as plain text and as LaTeX."""


def label(name: str, own: Container[str] = ()) -> Label:
    """The label of a quantity, which is just its name if gwcensus does not know it.

    `own` holds the parameters of users' models: a user's `alpha` need not be our `alpha`.
    """
    if name in LABELS and name not in own:
        return LABELS[name]
    return Label(r"\mathrm{" + name.replace("_", r"\_") + "}")


def latex(name: str, own: Container[str] = ()) -> str:
    """A quantity's symbol with its unit, for LaTeX and matplotlib."""
    symbol, unit, _ = label(name, own)
    return f"${symbol}$ [${UNITS[unit][1]}$]" if unit else f"${symbol}$"


def plain_unit(name: str, own: Container[str] = ()) -> str:
    """A quantity's unit as plain text."""
    return UNITS[label(name, own).unit][0]


def interval(low: float, median: float, high: float) -> tuple[str, str, str]:
    """The median and the distances up and down, to two figures of the interval's half width."""
    exponent = int(f"{(high - low) / 2:.1e}".partition("e")[2])
    digits = max(1 - exponent, 0)
    return f"{median:z.{digits}f}", f"{high - median:.{digits}f}", f"{median - low:.{digits}f}"


def spread(quantiles: dict[str, float]) -> str:
    """Write `q05`, `median` and `q95` as the text `median +up -down`."""
    return "{} +{} -{}".format(*interval(quantiles["q05"], quantiles["median"], quantiles["q95"]))
