"""One file for each theory, and the contract that they all keep."""
