"""Dagster resources: the home, Dagster's instance, the review sources and the language model."""
