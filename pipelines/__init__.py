"""Hindcast scores a synthetic audience against real reviews that it never saw."""
