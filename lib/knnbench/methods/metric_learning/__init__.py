"""What the three methods named `knn-metric` share: learned metrics, and fits in them."""
