"""Groups of copies among pictures or vectors. Whether two items match depends on them alone."""
