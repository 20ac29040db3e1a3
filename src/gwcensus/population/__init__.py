"""How sources are distributed: models, their composition, and their parameters and priors."""
