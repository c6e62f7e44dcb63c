"""Which model suits each person? `--per-subject`, by maximum likelihood."""
