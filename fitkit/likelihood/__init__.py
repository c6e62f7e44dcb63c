"""How probable a model makes one person's trials."""
