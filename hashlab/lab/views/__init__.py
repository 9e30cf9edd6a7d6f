"""The parts of the dashboard. Each also displays on its own in a notebook cell."""
