"""What an experiment shows people, without what they did."""
