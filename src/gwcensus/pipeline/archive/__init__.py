"""Packing a finished run into one file, and repeating it from there."""
