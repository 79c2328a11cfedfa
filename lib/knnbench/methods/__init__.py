"""The methods, and finding, loading and checking them."""
