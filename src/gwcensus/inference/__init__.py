"""The likelihood of a population, and nested sampling of it over MPI."""
