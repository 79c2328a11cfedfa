import importlib


def select(train, rng):
    return importlib.import_module("numpy").arange(0, len(train.y), 3)
