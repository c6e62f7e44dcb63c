"""Which classic effects does each model show? `fitkit benchmark`."""
