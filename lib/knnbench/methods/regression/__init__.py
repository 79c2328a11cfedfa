"""Multi-target regression: each file here is one method, with a function `fit`."""
