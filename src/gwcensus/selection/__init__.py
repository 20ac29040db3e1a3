"""Found injections, simulated or read, which measure the sensitive volume VT."""
