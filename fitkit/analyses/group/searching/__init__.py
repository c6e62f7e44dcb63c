"""The search for one model's best parameters, and their score on fresh learners."""
