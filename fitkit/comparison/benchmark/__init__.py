"""Sets the fits of a benchmark beside the people, and says which effects the models show."""
