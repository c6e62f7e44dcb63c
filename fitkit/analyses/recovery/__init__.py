"""Could this design tell the models and their parameters apart? `fitkit recover`."""
