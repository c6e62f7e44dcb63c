"""One folder for each question that fitkit answers, and what their results share."""
