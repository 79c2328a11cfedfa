"""What the selection methods share."""
