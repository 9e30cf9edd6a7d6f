"""Metrics, splits, sweeps and the experiments of the papers."""
