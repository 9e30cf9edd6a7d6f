"""Data sets and image descriptors."""
