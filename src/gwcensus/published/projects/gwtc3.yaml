    # Power Law + Peak, the default model of GWTC-3 (arXiv:2111.03634).
    population: {mass: power_law_peak, spin: beta_tilt, redshift: power_law}
    priors:  # the others have their defaults
      beta: {uniform: [-2, 7]}
      mmin: {uniform: [2, 10]}
