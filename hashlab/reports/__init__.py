"""Whole reports: the reproduction of the papers, and the comparison on your own data."""
