"""The run folder, the cache in it, and the workers that fill the cache."""
