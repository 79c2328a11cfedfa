"""What the multi-target methods share."""
