"""A model set against a group or a person, and the fit of it."""
