"""Optimizers. Each minimises a function on the unit cube, and knows nothing of models."""
