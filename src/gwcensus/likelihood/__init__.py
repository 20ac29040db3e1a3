"""Monte Carlo integrals of a population, and the one function that turns them into ln L."""
