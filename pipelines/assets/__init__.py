"""Dagster assets: load, call the domain, check, store, describe."""
