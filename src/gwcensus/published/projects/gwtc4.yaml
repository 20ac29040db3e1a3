    # The default model of GWTC-4 (arXiv:2508.18083), with its default priors.
    population: {mass: broken_power_law_two_peaks, spin: normal_tilt, redshift: power_law}
