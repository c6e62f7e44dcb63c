"""Fits to single people, by the likelihood of their own trials."""
