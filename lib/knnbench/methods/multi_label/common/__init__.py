"""What the classifiers for label sets share."""
