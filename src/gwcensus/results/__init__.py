"""A finished analysis as plain data: its files, exports and comparisons."""
