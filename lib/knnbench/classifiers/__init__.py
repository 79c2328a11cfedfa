"""What is trained on the rows that a selector kept."""
