"""What follows from the hyper-posterior: rates, p_astro and single-event posteriors."""
