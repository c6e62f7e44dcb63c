"""The distribution of a model's parameters over people, fitted by marginal likelihood."""
