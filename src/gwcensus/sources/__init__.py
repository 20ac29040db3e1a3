"""What a source is: its coordinates, weighted samples of them, and the cosmology."""
