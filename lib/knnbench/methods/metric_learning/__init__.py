"""What the regressor and the classifier `knn-metric` share: learned metrics, and fits in them."""
