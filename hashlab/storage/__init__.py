"""Saved models and indexes: the file format, building, searching and exporting."""
