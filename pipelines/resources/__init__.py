"""Dagster resources: construction only."""
