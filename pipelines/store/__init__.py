"""Immutable files behind atomic pointers, and the DuckDB queries over them."""
