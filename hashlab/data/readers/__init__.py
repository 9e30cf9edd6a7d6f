"""Readers for the files in which vectors and images are kept."""
