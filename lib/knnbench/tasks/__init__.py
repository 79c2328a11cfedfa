"""One file a task: what a fit is, how it is scored, and what its report shows."""
