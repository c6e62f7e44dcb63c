"""From a paper's figures, or each person's counts, to a Dataset."""
