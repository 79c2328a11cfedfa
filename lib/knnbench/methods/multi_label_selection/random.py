"""A random sample: the baseline that any method with the same reduction should beat.

It has no paper of its own.
"""

from knnbench.methods.selection.random import job_cost, select

__all__ = ["job_cost", "select"]
