# The four analyses of Galaudage, Talbot & Thrane (arXiv:1912.09708).
# Paths are relative to this file. README.md beside it lists every setting.

events: events.csv
seed: 1

# `summary` draws each event from an embedded fit and needs no network.
# `released` reads or downloads each event's `source`.
samples: summary

selections:
  o1o2:
    simulate:  # H1 and L1 at early sensitivity, for the 48.6 days of O1 and the 118 of O2
      waveform: IMRPhenomD  # the aligned-spin form of IMRPhenomPv2, which made the 2-OGC samples
      min_snr: 7.5  # below every threshold, so that the results can show what a lower one changes

analyses:
  # The ten binary black holes of GWTC-1, each weighted by its p_astro.
  gwtc1: &paper
    catalogs: [GWTC-1]
    selection: o1o2
    snr_threshold: 9.5
    marginal_events: true
    reference: flat  # the population under which the published p_astro are taken to hold
    rate_prior: jeffreys
    population: {mass: power_law_peak, spin: beta_tilt, redshift: power_law}
    priors:
      alpha: {uniform: [-4, 12]}
      beta: {uniform: [-4, 12]}
      mmin: {uniform: [3, 10]}
      mmax: {uniform: [30, 100]}
      lam: {uniform: [0, 1]}
      mpp: {uniform: [20, 50]}
      sigpp: {uniform: [1, 10]}
      delta_m: {uniform: [0, 10]}
      mu_chi: {uniform: [0, 0.8]}
      var_chi: {uniform: [0.005, 0.16]}
      sigma_spin: {uniform: [0.1, 4]}
      amax: 0.8
      xi_spin: 1
      lamb: 0

  # The same, with every event counted as real. `<<` copies the settings marked `&paper`.
  gwtc1_certain:
    <<: *paper
    marginal_events: false

  # With the eight IAS events. That search has no public injections, so a threshold near its
  # faintest event stands in for it.
  gwtc1_ias:
    <<: *paper
    catalogs: [GWTC-1, IAS]
    snr_threshold: 8.0

  gwtc1_ias_certain:
    <<: *paper
    catalogs: [GWTC-1, IAS]
    snr_threshold: 8.0
    marginal_events: false
