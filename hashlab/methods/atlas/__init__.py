"""AtlasHash and its three parts: landmarks, their layout, and the tuning of the bits."""
