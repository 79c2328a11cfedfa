"""Functions of the truth and of predictions."""
