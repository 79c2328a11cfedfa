"""Classifiers for label sets, one in each file."""
