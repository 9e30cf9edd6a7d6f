"""The format of saved files."""
