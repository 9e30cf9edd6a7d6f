"""From a ranking and what is relevant to scores."""
