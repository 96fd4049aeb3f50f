"""Settings, names and places. A leaf that any package may use."""
