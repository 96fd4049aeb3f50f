"""A package, so that its shared server stops when its tests end."""
