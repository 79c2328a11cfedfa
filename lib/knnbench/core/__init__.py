"""What every package uses: errors, whole files and fingerprints."""
