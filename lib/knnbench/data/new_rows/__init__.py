"""Reading the rows that a model is to predict, a block at a time.

Unlike the readers of training data, these guess no column's type and drop no row, and they return
the file's columns as they are, so that they can be written again beside the predictions.
"""
