"""Where results lie, and their formats."""
