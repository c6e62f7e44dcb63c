"""What fitted populations say: which model, and whether its parameters differ between people."""
