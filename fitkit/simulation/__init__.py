"""A model and schedules in, behaviour out."""
