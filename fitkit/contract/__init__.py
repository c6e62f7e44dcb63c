"""What a model is, what it is given, and the loops that run one written a trial at a time."""
