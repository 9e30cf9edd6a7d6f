"""Splits, the one `run` of a method on a split, and sweeps of such runs."""
