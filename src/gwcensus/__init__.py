"""Population inference for gravitational-wave catalogs, marginal events included."""
