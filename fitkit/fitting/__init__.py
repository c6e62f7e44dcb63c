"""What every fit shares: the models, their free parameters, and the rule for a verdict."""
