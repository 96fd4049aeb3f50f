"""Auditing a simulator of individual users against a log of what those users really did."""
