"""Fits to a group, by least squares on its measures."""
