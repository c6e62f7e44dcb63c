"""CLASSIT's engine (Gennari, 1991), on arrays. The concept learner and the model `classit` both run on it."""
