"""From a model's attention to where its learners look."""
