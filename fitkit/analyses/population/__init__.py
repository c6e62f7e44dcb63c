"""How are a model's parameters distributed over people? `--population`, by marginal likelihood."""
