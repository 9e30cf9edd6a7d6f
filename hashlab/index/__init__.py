"""A user's collection: building, updating, searching and exporting it."""
