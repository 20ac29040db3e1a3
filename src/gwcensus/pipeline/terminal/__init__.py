"""What a run shows: its stages, why a job failed, and the results.

Snakemake loads this logger plugin for every command, so anything slow is imported when needed.
"""
