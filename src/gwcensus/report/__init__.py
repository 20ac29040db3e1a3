"""Figures, tables and the HTML page that present finished analyses."""
