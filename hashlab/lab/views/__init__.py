"""What a page shows: its state, its controls, and a view for each part."""
