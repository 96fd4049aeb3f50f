"""Telling a better method from different data."""
