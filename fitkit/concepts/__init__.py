"""CLASSIT as a concept learner for any table."""
