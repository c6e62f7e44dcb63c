"""What users hold: each is a record, with its tables, its figures and a way to save it."""
