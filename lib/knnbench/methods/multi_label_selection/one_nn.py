"""1-NN on all training rows: the baseline that removes nothing."""

from knnbench.methods.selection.one_nn import job_cost, select

__all__ = ["job_cost", "select"]
