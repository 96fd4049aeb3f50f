"""The exports that Hindcast knows by their columns. A new one is a `Layout` and a line in `registry.py`."""
