"""What the methods that reduce rows with label sets share."""
