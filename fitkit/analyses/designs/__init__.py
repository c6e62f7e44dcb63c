"""Which experiment would decide between some models."""
