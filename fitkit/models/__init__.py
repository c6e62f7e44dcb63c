"""The theories, one to a file, and their list."""
