"""One module for each kind of job, with a function `run(job)`. Each imports only what it needs."""
