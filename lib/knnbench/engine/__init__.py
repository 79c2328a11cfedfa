"""All that knows Snakemake: its wildcards, dates, logs, locks and console."""
