"""A fold's training rows, as a method for classes receives them."""

from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.tasks.common.fold import Fold


def training_set(fold: Fold) -> TrainingSet:
    from_minimum, class_names = fold.preprocessor.from_minimum, fold.data.table.output_names
    train = TrainingSet(fold.points, fold.y_train, from_minimum, class_names, fold.sample_weight)
    train.has_unit_length = fold.data.metric.distance == "cosine"
    return train
