"""The maths that methods are built from, as functions of arrays."""
