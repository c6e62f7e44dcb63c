"""One person's marginal likelihood, by importance sampling within a particle filter."""
