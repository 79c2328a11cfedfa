"""From a config to the jobs of a study."""
