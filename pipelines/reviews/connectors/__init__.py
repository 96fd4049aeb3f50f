"""Asking the stores for reviews."""
