"""The base of the fitted regressors and classifiers that use the study's own metric."""


class ExactModel:
    """The base of models whose `predict` takes rows in the coordinates of `points`, not of `X`.

    A classifier's `predict_proba` takes the same, and returns a column for each of the training
    set's `class_names`. A model may also have `nearest(coordinates, k)`, which returns the
    `Neighbours` of some rows among the training rows.
    """
