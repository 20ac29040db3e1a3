"""What a run shows: its stages, why a job failed, and the results."""
