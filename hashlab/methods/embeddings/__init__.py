"""Manifold learners for the base points of IMH."""
