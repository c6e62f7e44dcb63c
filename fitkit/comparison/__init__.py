"""Several models' fits, ranked, and what may be concluded from them."""
