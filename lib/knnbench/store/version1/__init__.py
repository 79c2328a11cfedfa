"""All that knows format version 1."""
