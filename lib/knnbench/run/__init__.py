"""The jobs: fitting, scoring and collecting."""
