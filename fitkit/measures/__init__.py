"""Behaviour in, numbers out. People and simulated learners are measured by the same code."""
