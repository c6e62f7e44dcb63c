"""Fits several models to several experiments: to each alone, or to all with one set of values."""
