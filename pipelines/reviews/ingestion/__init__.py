"""Merging new reviews into an audience's stored ones, and undoing or erasing them."""
