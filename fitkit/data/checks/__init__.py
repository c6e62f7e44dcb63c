"""Signs that data were read wrongly."""
