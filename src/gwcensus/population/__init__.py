"""What a source is, and how sources are distributed: models, hyper-priors and cosmology."""
