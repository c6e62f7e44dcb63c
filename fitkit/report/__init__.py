"""Figures, tables and the HTML report, all drawn from fits alone."""
