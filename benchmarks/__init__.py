"""Speed and quality, measured through the public interfaces. Run ``python -m benchmarks``."""
