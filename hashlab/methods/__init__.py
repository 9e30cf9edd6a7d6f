"""The base classes, the registry, and one estimator a file."""
